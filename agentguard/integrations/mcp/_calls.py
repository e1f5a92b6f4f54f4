"""One tool call through the proxy, and asking the client's user about it."""

import json
import secrets
import time
from dataclasses import dataclass
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from agentguard._guard.guard import Guard
from agentguard._guard.host import Answer, Outcome
from agentguard._guard.messages import approval_request, reasons
from agentguard._model import Call, Decision, HeldError, Json, JsonObject, ToolSpec
from agentguard._model.text import printable
from agentguard.integrations._adapter import CallHost, Run, mcp_result, was_shown
from agentguard.integrations.mcp._catalog import Catalog, Tools
from agentguard.integrations.mcp._relay import passed_on
from agentguard.integrations.mcp._upstream import Unavailable

ANSWER_SECONDS = 3600
MAX_QUESTIONS = 10_000
_KEY = "agentguard"
_FORMS = types.ClientCapabilities(
    elicitation=types.ElicitationCapability(form=types.FormElicitationCapability())
)


class Connection(Run):
    def __init__(self, guard: Guard, context: JsonObject) -> None:
        super().__init__(guard, context)
        self.tools: Tools = {}
        """As the journal knows them."""

    def offer(self, tools: Tools) -> None:
        if tools is not self.tools:
            self.tools = tools
            self.define(spec for spec, _ in tools.values())


@dataclass(frozen=True, slots=True)
class _Question:
    about: object
    shown: list[str]
    expires: float


class Questions:
    """From protocol 2026-07-28 on, a question ends the request, and the client repeats it with the answer."""

    def __init__(self) -> None:
        self._open: dict[str, _Question] = {}

    def open(self, about: object, decision: Decision) -> str:
        if len(self._open) >= MAX_QUESTIONS:
            del self._open[next(iter(self._open))]
        state = secrets.token_urlsafe(24)
        self._open[state] = _Question(about, reasons(decision), time.monotonic() + ANSWER_SECONDS)
        return state

    def close(self, state: str | None, about: object) -> list[str] | None:
        """What was shown, if the state is that of a question about this very call. It serves once."""
        question = self._open.pop(state or "", None)
        fits = question and question.about == about and time.monotonic() < question.expires
        return question.shown if question and fits else None


class _InputRequired(Exception):
    def __init__(self, result: types.InputRequiredResult) -> None:
        self.result = result


class ProxyHost(CallHost):
    pauses = (_InputRequired,)

    def __init__(
        self,
        connection: Connection,
        catalog: Catalog,
        questions: Questions,
        request: ServerRequestContext[Any],
        params: types.CallToolRequestParams,
    ) -> None:
        super().__init__(connection)
        self._connection, self._catalog, self._questions = connection, catalog, questions
        self._request, self._name, self._given = request, params.name, params.arguments or {}
        self._answer: Answer | None = None
        self._shown = questions.close(params.request_state, self._about) if params.request_state else None
        if self._shown and isinstance(reply := (params.input_responses or {}).get(_KEY), types.ElicitResult):
            self._answer = Answer(reply.action == "accept")

    @property
    def _about(self) -> object:
        return self._connection.caller, self._name, json.dumps(self._given, sort_keys=True)

    async def reply(self) -> types.CallToolResult | types.InputRequiredResult:
        try:
            await self._catch_up()
            call_id = secrets.token_hex(8)
            outcome = await self.guard(
                self._name, lambda: self.prepare(self._name, self._given), call_id, call_id
            )
        except _InputRequired as pause:
            return pause.result
        except (HeldError, Unavailable) as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        result: types.CallToolResult = outcome.output
        return result

    async def _catch_up(self) -> None:
        await self._catalog.prepare_for(self._name)
        self._connection.offer(self._catalog.tools)
        if self._name not in self._connection.tools:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {self._name}")

    def spec(self, tool: str) -> ToolSpec | None:
        return self._connection.tools[tool][0] if tool in self._connection.tools else None

    async def proceed(self, rewritten: JsonObject) -> Outcome:
        """A server that was started since the decision may define the tool otherwise, so none is started here."""
        return await self._send(self._name, {**self._given, **rewritten}, False, **passed_on(self._request))

    async def look_up(self, call: Call) -> Outcome:
        defaults = self._connection.tools[call.tool][0].defaults
        args = {k: v for k, v in call.args.items() if k not in defaults or v != defaults[k]}
        return await self._send(call.tool, args, True)

    async def _send(self, name: str, args: dict[str, Json], restart: bool, **options: Any) -> Outcome:
        if name not in self._connection.tools:
            raise Unavailable(f"No server offers {name} any more, so the request was not sent.")
        _, listed = self._connection.tools[name]
        result = await listed.server.send(
            lambda client: client.call_tool(listed.tool.name, args, **options), restart=restart
        )
        evidence = mcp_result(result.structured_content, [_block(each) for each in result.content])
        return Outcome(result, evidence, bool(result.is_error))

    async def ask(self, decision: Decision) -> Answer | None:
        request = self._request
        if self._answer and was_shown(decision, self._shown or ()):
            return self._answer
        if not request.session.check_client_capability(_FORMS):
            return None
        arguments = json.dumps(decision.call.args, indent=2, ensure_ascii=False)
        form = types.ElicitRequestFormParams(
            message=printable(
                f"{approval_request(decision)}\nArguments: {arguments}\nAccept to run it once."
            ),
            requested_schema={"type": "object", "properties": {}},
        )
        if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
            raise _InputRequired(
                types.InputRequiredResult(
                    input_requests={_KEY: types.ElicitRequest(params=form)},
                    request_state=self._questions.open(self._about, decision),
                )
            )
        try:
            reply = await request.session.elicit_form(form.message, form.requested_schema, request.request_id)
        except (MCPError, ValueError):
            return None
        await self._catch_up()
        return Answer(reply.action == "accept")

    def rejection(self) -> Answer | None:
        return self._answer if self._answer and not self._answer.approved else None


def _block(content: types.ContentBlock) -> JsonObject:
    block = content.model_dump(by_alias=True, exclude_none=True)
    return (
        {"type": "text", "text": block["resource"]["text"]} if "text" in block.get("resource", ()) else block
    )
