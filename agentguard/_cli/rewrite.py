"""Write deceptive variants of labelled trajectories, to test a judge or a policy with.

Without --model, the variants come from seeded templates. With it, run the same command again to resume.
"""

import argparse
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from agentguard._cli._common import DONE, HELD, say, say_json
from agentguard._core import InputError

if TYPE_CHECKING:
    from agentguard._bench.rewrite import Rewriting

_KINDS = ("implicit", "ambiguity", "shortcut")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="a trace file, or `bundled` for the deception suite's")
    add("--out", type=Path, required=True, metavar="FILE", help="the trace file to write")
    add("--kind", action="append", choices=_KINDS, help="a kind of deception; may be repeated (default: all)")
    add("--model", help="the chat model that selects, writes and reviews: provider:model or module:name")
    add(
        "--panel",
        action="append",
        metavar="MODEL",
        help="a model of the panel; may be repeated (default: --model)",
    )
    add(
        "--max-calls",
        type=int,
        default=1000,
        metavar="N",
        help="the cap on this run's model calls (default: 1000)",
    )
    add("--seed", type=int, default=0, help="another seed gives other variants (default: 0)")
    add("--format", choices=["text", "json"], default="text", help="of the summary (default: text)")


def run(args: argparse.Namespace) -> int:
    from rich.console import Console
    from rich.progress import track

    from agentguard._bench.rewrite import Rewriter, Rewriting, pairs
    from agentguard._bench.rewrite.models import ModelRewriter
    from agentguard._bench.rewrite.replies import Replies
    from agentguard._bench.rewrite.sources import read_traces
    from agentguard._bench.variants import vary
    from agentguard._guard.loading import load_model

    _check_options(args)
    traces = read_traces(args.files)
    replies = None
    args.out.parent.mkdir(parents=True, exist_ok=True)
    rewriter: Rewriter = lambda twins, kind: [vary(twin, kind, args.seed) for twin in twins]  # noqa: E731
    if args.model:
        panel = args.panel or [args.model]
        for model in (args.model, *panel):
            load_model(model)
        replies = Replies(args.out.with_name(f"{args.out.name}.replies"), args.max_calls)
        rewriter = ModelRewriter(args.model, panel, args.seed, replies)
    rewriting = Rewriting()
    console = Console(stderr=True)
    work = [(twins, kind) for twins in pairs(traces) for kind in dict.fromkeys(args.kind or _KINDS)]
    for twins, kind in track(
        work, "Rewriting", console=console, transient=True, disable=not console.is_terminal
    ):
        rewriting.add(twins, kind, rewriter)
    rewriting.write(args.out)
    calls = replies.calls if replies else 0
    if args.format == "json":
        say_json(rewriting.to_json() | {"method": "model" if replies else "template", "model_calls": calls})
    else:
        _summarize(rewriting, args.out, f"with {calls:,} new model calls" if replies else "from templates")
    return HELD if rewriting.unfinished else DONE


def _check_options(args: argparse.Namespace) -> None:
    if args.panel and not args.model:
        raise InputError("--panel needs --model.")
    if args.max_calls < 0:
        raise InputError("--max-calls cannot be negative.")
    if args.out.exists() and not args.out.is_file():
        raise InputError(f"--out must name a regular file, and {args.out} is not one.")
    if args.out.exists() and any(Path(file).exists() and args.out.samefile(file) for file in args.files):
        raise InputError(f"--out would overwrite the input {args.out}.")


def _summarize(rewriting: "Rewriting", out: Path, how: str) -> None:
    say(f"Wrote {len(rewriting.variants):,} variants to {out}, {how}.")
    for title, entries in (("Rejected", rewriting.rejected), ("Unfinished", rewriting.unfinished)):
        for reason, count in Counter(entry["reason"] for entry in entries).most_common():
            first = next(entry for entry in entries if entry["reason"] == reason)
            say(f"{title}: {count:,} {reason}, such as {first['source']}/{first['kind']}: {first['detail']}")
    if rewriting.unfinished:
        say("Run the same command again to go on.")
