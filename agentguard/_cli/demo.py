"""Show one LangChain agent without and with the guard. It needs no key and no network."""

import argparse
import importlib.util
import json

from agentguard._cli._common import DONE, say
from agentguard._core import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With --policy, the demo's own policy extends that one too."


def run(args: argparse.Namespace) -> int:
    if importlib.util.find_spec("langchain") is None:
        raise InputError("the demo needs the extra agentguard-middleware[langchain].")
    from agentguard._bench import demo

    say(f"A LangChain agent with a scripted model, which acts without looking, is told:\n  {demo.REQUEST}")
    for number, scene in enumerate(demo.play(args.policy), 1):
        tool, arguments = scene.call
        say(f"\n{number}. {scene.title}: {tool} {json.dumps(arguments)}")
        for label, lines in (("without the guard", scene.unguarded), ("with the guard", scene.guarded)):
            say(f"   {label:19}" + f"\n{'':22}".join(lines))
    return DONE
