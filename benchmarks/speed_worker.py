"""One guard's side of `speed.py`, run in that guard's own environment.

For each request on standard input, it answers with its verdicts and the CPU time of one decision.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

AMOUNTS = (40, 900)
"""The argument rule: a transfer may be at most 100."""


def history(length, verified):
    """The ordering rule: `transfer` only after `verify`. Each call is two messages."""
    return ["verify" if verified else "lookup", *["lookup"] * (length // 2 - 1)]


def agentguard(rule, length, base="none"):
    from agentguard import Guard

    that = "args.amount <= 100" if rule == "argument" else "calls.exists(c, c.tool == 'verify')"
    with tempfile.TemporaryDirectory() as folder:
        policy = {"extends": base, "tools": {"transfer": {"effect": "write", "require": [{"that": that}]}}}
        (path := Path(folder, "policy.yaml")).write_text(json.dumps(policy))
        guard = Guard(path)
    sessions = [guard.session(), guard.session()]
    for session, verified in zip(sessions, (True, False), strict=True):
        for number, tool in enumerate(history(length, verified) if length else ()):
            session.observe(tool, {"id": number}, "ok")
    return lambda at: not sessions[at].check("transfer", {"amount": AMOUNTS[at]}).held


def agentguard_default(rule, length):
    return agentguard(rule, length, "default")


def edictum(rule, length):
    from edictum import Edictum

    block = {"when": {"args.amount": {"gt": 100}}, "then": {"action": "block", "message": "Too much."}}
    ruleset = {
        "apiVersion": "edictum/v1",
        "kind": "Ruleset",
        "metadata": {"name": "speed"},
        "defaults": {"mode": "enforce"},
        "rules": [{"id": "cap", "type": "pre", "tool": "transfer", **block}],
    }
    guard = Edictum.from_yaml_string(json.dumps(ruleset))
    return lambda at: guard.evaluate("transfer", {"amount": AMOUNTS[at]}).decision == "allow"


def microsoft(rule, length):
    from agent_os.policies.evaluator import PolicyEvaluator
    from agent_os.policies.schema import PolicyDocument

    cap = {"name": "cap", "condition": {"field": "amount", "operator": "gt", "value": 100}, "action": "deny"}
    evaluator = PolicyEvaluator([PolicyDocument(rules=[cap], defaults={"action": "allow"})])
    return lambda at: evaluator.evaluate({"tool_name": "transfer", "amount": AMOUNTS[at]}).allowed


INVARIANT_RULES = {
    "argument": """
raise "Too much." if:
    (call: ToolCall)
    call is tool:transfer
    call.function.arguments.amount > 100
""",
    "ordering": """
from invariant import count

raise "Not verified." if:
    (call: ToolCall)
    call is tool:transfer
    not count(min=1):
        (earlier: ToolCall)
        earlier -> call
        earlier is tool:verify
""",
}


def invariant(rule, length):
    from invariant.analyzer import LocalPolicy

    def exchange(number, tool, args):
        call = {"id": str(number), "type": "function", "function": {"name": tool, "arguments": args}}
        reply = {"role": "tool", "tool_call_id": str(number), "content": "ok"}
        return [{"role": "assistant", "content": None, "tool_calls": [call]}, reply]

    policy = LocalPolicy.from_string(INVARIANT_RULES[rule])
    tools = [history(length, verified) if length else [] for verified in (True, False)]
    past = [[m for n, tool in enumerate(run) for m in exchange(n, tool, {"id": n})] for run in tools]
    pending = [exchange(-1, "transfer", {"amount": amount})[:1] for amount in AMOUNTS]
    return lambda at: not policy.analyze_pending(past[at], pending[at]).errors


def main():
    built = {}
    for line in sys.stdin:
        key = tuple(json.loads(line))
        if key not in built:
            built[key] = globals()[sys.argv[1]](*key)
        allows, count = built[key], 0
        verdicts = [allows(0), allows(1)]
        began = time.process_time()
        while time.process_time() - began < 0.05:
            for _ in range(1 + count // 10):
                allows(0), allows(1)
                count += 2
        print(json.dumps([verdicts, (time.process_time() - began) / count]), flush=True)


if __name__ == "__main__":
    main()
