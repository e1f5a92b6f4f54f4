"""OpenTelemetry spans and metrics, through its API alone. Arguments and results stay out of them.

In an application that has set no provider, nothing is imported or done.
"""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

from agentguard._core import Call, Decision, HeldError, Verdict

_BUCKETS = [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30]


def _active() -> bool:
    """Whether a provider has been set. The API's own way to ask costs more than a decision."""
    tracing = getattr(sys.modules.get("opentelemetry.trace"), "_TRACER_PROVIDER", None)
    return bool(
        tracing or getattr(sys.modules.get("opentelemetry.metrics._internal"), "_METER_PROVIDER", None)
    )


@cache
def _instruments() -> tuple[Any, Any, Any]:
    """The tracer, the counter and the histogram."""
    from opentelemetry import metrics, trace

    meter = metrics.get_meter("agentguard")
    return (
        trace.get_tracer("agentguard"),
        meter.create_counter("agentguard.decisions", "{decision}", "Decisions, by tool and verdict."),
        meter.create_histogram(
            "agentguard.decision.duration",
            "s",
            "The time to reach a decision, recovery included.",
            explicit_bucket_boundaries_advisory=_BUCKETS,
        ),
    )


def span(
    call: Call, conversation: str, pauses: tuple[type[BaseException], ...]
) -> AbstractContextManager[None]:
    """A span around one call, if anyone listens."""
    return _span(call, conversation, pauses) if _active() else nullcontext()


@contextmanager
def _span(call: Call, conversation: str, pauses: tuple[type[BaseException], ...]) -> Iterator[None]:
    from opentelemetry.trace import StatusCode

    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call.tool,
        "gen_ai.tool.call.id": call.id,
        "gen_ai.conversation.id": conversation,
    }
    with _instruments()[0].start_as_current_span(
        f"execute_tool {call.tool}",
        attributes=attributes,
        record_exception=False,
        set_status_on_exception=False,
    ) as current:
        try:
            yield
        except Exception as error:
            if not isinstance(error, (HeldError, *pauses)):
                current.set_attribute("error.type", type(error).__qualname__)
                current.set_status(StatusCode.ERROR)
            raise


def decided(decision: Decision, seconds: float) -> None:
    """Count a decision, and add it to the current span."""
    if not _active():
        return
    from opentelemetry.trace import get_current_span

    _, counter, histogram = _instruments()
    attributes: dict[str, Any] = {
        "gen_ai.tool.name": decision.call.tool,
        "agentguard.effect": decision.effect.value,
        "agentguard.verdict": decision.verdict.value,
        "agentguard.enforced": decision.enforced,
    }
    counter.add(1, attributes)
    histogram.record(seconds, attributes)
    if (current := get_current_span()).is_recording():
        checks = sorted({f.check for f in decision.findings if f.verdict is not Verdict.ALLOW})
        more = {"agentguard.checks": checks, "agentguard.policy.digest": decision.policy_digest}
        current.add_event("agentguard.decision", attributes | more)
