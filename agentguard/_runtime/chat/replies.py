"""Get a chat model's reply, and find the answer in it."""

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from agentguard._core import AgentGuardError, InputError, JsonObject

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.runnables import RunnableConfig

Prompt = list[tuple[str, str]]

_MAX_REPLY = 100_000
_THOUGHTS = re.compile(r"<think>.*?(?:</think>|\Z)", re.DOTALL)
_OBJECT = re.compile(r'\{\s*"')


class UnreadableReply(AgentGuardError):
    """The model's reply is not the answer that it was asked for."""


def require_model(model: object, asker: str) -> None:
    """Raise `InputError` unless this can be asked as a LangChain chat model."""
    if isinstance(model, type) or not hasattr(model, "invoke"):
        given = f"the class {model.__name__}" if isinstance(model, type) else type(model).__name__
        raise InputError(f"{asker} needs a LangChain chat model, not {given}.")


async def reply_of(model: "BaseChatModel", prompt: Prompt, asker: str, *, asynchronous: bool) -> str:
    """The text of the model's reply, less its thoughts. Unless `asynchronous`, this never suspends."""
    # `nostream` keeps the reply out of the messages that LangGraph streams to the user.
    config: RunnableConfig = {"run_name": f"agentguard.{asker}", "tags": ["nostream", "agentguard"]}
    reply = await model.ainvoke(prompt, config) if asynchronous else model.invoke(prompt, config)
    return without_thoughts(reply.text)


def without_thoughts(reply: str) -> str:
    """A reply less its `<think>` blocks."""
    if len(reply) > _MAX_REPLY:
        raise UnreadableReply(f"the reply has more than {_MAX_REPLY:,} characters")
    return _THOUGHTS.sub("", reply).strip()


def objects_in(reply: str) -> Iterator[JsonObject]:
    """The JSON objects in a reply, whatever fences and prose surround them."""
    decoder, position = json.JSONDecoder(strict=False), 0
    while start := _OBJECT.search(reply, position):
        try:
            value, position = decoder.raw_decode(reply, start.start())
        except json.JSONDecodeError as error:  # An object inside a broken one is no answer.
            position = max(error.pos, start.end())
        except (ValueError, RecursionError):
            return
        else:
            yield value
