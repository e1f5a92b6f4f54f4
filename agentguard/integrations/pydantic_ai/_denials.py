"""Count a reviewer's denials. Pydantic AI answers a denied call itself, so only the history shows them."""

from collections.abc import Sequence

from pydantic_ai.messages import ModelMessage, ToolCallPart, ToolReturnPart, UserPromptPart

from agentguard._runtime.holds import HoldCounter


def calls_with_id(history: Sequence[ModelMessage], call_id: str | None) -> list[ToolCallPart]:
    parts = (part for message in history for part in message.parts)
    return [part for part in parts if isinstance(part, ToolCallPart) and part.tool_call_id == call_id]


def too_many(history: Sequence[ModelMessage], call_id: str, limit: int) -> int:
    """How often this call or its tool was denied since the user last spoke, if that reaches the limit, or 0."""
    denials = HoldCounter(limit)
    calls: dict[str, ToolCallPart] = {}
    for batch, message in enumerate(history):
        for part in message.parts:
            if isinstance(part, UserPromptPart):
                denials = HoldCounter(limit)
            elif isinstance(part, ToolCallPart):
                calls[part.tool_call_id] = part
            elif isinstance(part, ToolReturnPart) and (call := calls.get(part.tool_call_id)):
                if part.outcome == "denied":
                    denials.add(call.tool_name, call.args_as_json_str(), str(batch))
                elif part.outcome == "success":
                    denials.ran(call.tool_name, call.args_as_json_str())
    call = calls.get(call_id)
    return denials.too_many(call.tool_name, call.args_as_json_str()) if call else 0
