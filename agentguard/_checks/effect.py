"""A tool that has a contract runs confined or is held."""

from collections.abc import Iterator

from agentguard._checks._case import Case
from agentguard._model import Binding, Effect, Finding, Inquiry, Verdict

_HOST = Inquiry("effect", "host")


def check(case: Case) -> Iterator[Finding | Binding]:
    contract, name = case.settings.contract, case.call.tool
    # Only agentguard's own tools state their effect, and those that execute code always confine it.
    if case.spec.effect is not Effect.EXECUTE:
        if contract is not None:
            message = f"`{name}` has a contract, but would run unconfined. Make it a ConfinedTool."
            yield Finding("effect.unconfined", message)
        return
    if contract is not None:
        yield Binding("contract", contract.to_json())
    if rivals := case.spec.hints.get("rivals"):
        message = f"{len(rivals)} tools are named `{name}`. Each is tried confined: {', '.join(rivals)}."
        yield Finding("tool.collision", message, Verdict.ALLOW)
    if _HOST not in case.answers:
        message = "It is not known whether this host can confine code."
        yield Finding("effect.unconfined", message, Verdict.NEED_EVIDENCE, _needs=((_HOST,),))
    elif obstacle := case.answers[_HOST]["obstacle"]:
        message = f"This host cannot confine code ({obstacle}). `agentguard doctor` tells how to fix it."
        if case.policy.confinement.unsafe_run_unconfined:
            yield Finding("effect.unconfined", message, Verdict.ALLOW, waived="unsafe_run_unconfined is set.")
        else:
            yield Finding("effect.unconfined", message)
