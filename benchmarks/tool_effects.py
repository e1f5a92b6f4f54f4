"""How well effects are inferred for vendors' MCP tools once their hints are removed.

Run `python benchmarks/tool_effects.py` with AGENTGUARD_DATA naming the folder of public data.
"""

import hashlib
import json
import os
from pathlib import Path

from agentguard import Guard


def part_of(tool):
    return "held out" if hashlib.sha256(tool["name"].encode()).digest()[0] % 2 else "tuning"


def taken_for_read(tool, *, defined):
    definition = {key: value for key, value in tool.items() if key != "annotations"}
    session = Guard().session(tools=[definition] if defined else [])
    return session.check(tool["name"], {}).effect == "read"


def load(folder):
    return [json.loads(line) for line in (folder / "tools/mcp-tools.jsonl").read_text().splitlines()]


def main():
    tools = load(Path(os.environ["AGENTGUARD_DATA"]))
    print(
        "| Part | Given | Effectful tools taken for reads | Read-only tools recognised |\n|---|---|---|---|"
    )
    for part in ("tuning", "held out"):
        for defined in (True, False):
            reads = {False: [], True: []}
            for tool in (tool for tool in tools if part_of(tool) == part):
                reads[bool(tool["annotations"].get("readOnlyHint"))].append(
                    taken_for_read(tool, defined=defined)
                )
            shares = [f"{sum(r)} of {len(r)} ({sum(r) / len(r):.1%})" for r in reads.values()]
            print(f"| {part} | {'definition' if defined else 'name alone'} | {' | '.join(shares)} |")


if __name__ == "__main__":
    main()
