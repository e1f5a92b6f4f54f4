"""Serve a package index, in front of the configured ones, that hands over only files that pass the policy."""

import argparse
import os
import signal
import threading

from agentguard._cli._common import DONE, warn


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host", default="127.0.0.1", help="default: 127.0.0.1. Any other needs a token in AGENTGUARD_TOKEN"
    )
    parser.add_argument("--port", type=int, default=8765, help="default: 8765. With 0, any free port")


def run(args: argparse.Namespace) -> int:
    from agentguard._guard.builtin import load
    from agentguard._subjects.packages.listening import TOKEN_VARIABLE
    from agentguard._subjects.packages.server import serving

    stopped = threading.Event()
    token = os.environ.get(TOKEN_VARIABLE)
    with serving(load(args.policy), host=args.host, port=args.port, token=token, report=warn) as url:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopped.set())
        login = url.replace("://", f"://agent:${TOKEN_VARIABLE}@") if token else url
        print(f"Serving {url}\nTo use it: export PIP_INDEX_URL={login} UV_DEFAULT_INDEX={login}", flush=True)
        stopped.wait()
    return DONE
