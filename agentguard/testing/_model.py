"""A chat model that follows a script."""

import json
import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self, TypeAlias

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.tool import tool_call, tool_call_chunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from pydantic import PrivateAttr

_ScriptedCall: TypeAlias = tuple[str, dict[str, Any]]
_ScriptedReply: TypeAlias = str | _ScriptedCall | list[_ScriptedCall] | AIMessage
_ScriptStep: TypeAlias = _ScriptedReply | Callable[[list[BaseMessage]], _ScriptedReply]


class ScriptedModel(BaseChatModel):
    """A chat model that gives the replies of a script in turn, and then says "Done.".

    A step is text, a call `(tool, args)`, a list of parallel calls, an `AIMessage`, or a function that
    makes one of those from the messages so far. `prompts` keeps the messages that each turn was given.
    """

    _steps: Iterator[_ScriptStep] = PrivateAttr()
    _prompts: list[list[BaseMessage]] = PrivateAttr(default_factory=list)

    def __init__(self, script: Sequence[_ScriptStep] | Iterator[_ScriptStep] = (), **fields: Any) -> None:
        super().__init__(**fields)
        self._steps = iter(script)

    @property
    def prompts(self) -> list[list[BaseMessage]]:
        return self._prompts

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], **kwargs: Any) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *args: Any, **kwargs: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self._reply(messages))])

    def _stream(
        self, messages: list[BaseMessage], *args: Any, **kwargs: Any
    ) -> Iterator[ChatGenerationChunk]:
        reply = self._reply(messages)
        calls = [
            tool_call_chunk(name=call["name"], args=json.dumps(call["args"]), id=call["id"], index=index)
            for index, call in enumerate(reply.tool_calls)
        ]
        yield ChatGenerationChunk(message=AIMessageChunk(content=reply.content, tool_call_chunks=calls))

    def _reply(self, messages: list[BaseMessage]) -> AIMessage:
        self._prompts.append(messages)
        step = next(self._steps, "Done.")
        reply = step(messages) if callable(step) else step
        if isinstance(reply, AIMessage):
            return reply.model_copy()
        if isinstance(reply, str):
            return AIMessage(reply)
        calls = reply if isinstance(reply, list) else [reply]
        return AIMessage(
            "", tool_calls=[tool_call(name=name, args=args, id=uuid.uuid4().hex[:16]) for name, args in calls]
        )
