"""An MCP server of the handshake era with no SDK, so that it starts at once and can misbehave.

Its one argument is a folder. `spec.json` there says what it offers, and it appends what it gets to `received.jsonl`.
"""

import json
import os
import sys
from pathlib import Path

FOLDER = Path(sys.argv[1])


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(value):
    return {"content": [{"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}]}


def page(spec, key, params):
    items, start = spec.get(key, []), int(params.get("cursor") or 0)
    end = start + spec.get("page_size", 100)
    more = {"nextCursor": str(end)} if end < len(items) or spec.get("endless") else spec.get("last_page", {})
    return {key: items[start:end], **more}


def call(spec, params):
    how = spec.get("replies", {}).get(params["name"], {})
    if (token := params.get("_meta", {}).get("progressToken")) is not None:
        send(method="notifications/progress", params={"progressToken": token, "progress": 1, "total": 2})
    if "notify" in how:
        send(**how["notify"])
    if how.get("die"):
        os._exit(1)
    if how.get("hang"):
        return None
    return how.get("raw") or {"result": text(how.get("text", spec["name"]))}


def answer(spec, method, params):
    lists = {"tools/list": "tools", "prompts/list": "prompts", "resources/list": "resources"}
    if method == "initialize":
        offered = {
            key: {"subscribe": True} if key == "resources" else {} for key in lists.values() if key in spec
        }
        info = {"serverInfo": {"name": spec["name"], "version": "1"}, "instructions": f"Use {spec['name']}."}
        return {
            "result": {"protocolVersion": spec.get("protocol", "2025-06-18"), "capabilities": offered, **info}
        }
    if method in lists:
        return {"result": page(spec, lists[method], params)}
    if method == "tools/call":
        return call(spec, params)
    if method == "prompts/get":
        message = {
            "role": "user",
            "content": text([spec["name"], params["name"], params["arguments"]])["content"][0],
        }
        return {"result": {"messages": [message]}}
    if method == "resources/read" and params["uri"] in spec["texts"]:
        return {"result": {"contents": [{"uri": params["uri"], "text": spec["texts"][params["uri"]]}]}}
    if method == "resources/subscribe":
        return {"result": {}}
    return {"error": {"code": -32002 if method == "resources/read" else -32601, "message": "Not found"}}


def main():
    (FOLDER / "pid").write_text(str(os.getpid()))
    for line in sys.stdin:
        message = json.loads(line)
        with (FOLDER / "received.jsonl").open("a") as received:
            received.write(line)
        spec = json.loads((FOLDER / "spec.json").read_text())
        if "id" in message and (reply := answer(spec, message["method"], message.get("params") or {})):
            send(id=message["id"], **reply)


if __name__ == "__main__":
    main()
