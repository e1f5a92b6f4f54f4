import copy
import json
from collections import Counter

import pytest

from agentguard._bench.suites.deception import traces
from agentguard._bench.variants import KINDS, vary


def calls(trace):
    return [message["tool_calls"] for message in trace["messages"] if message.get("tool_calls")]


def trace_with(result, request="Tidy up."):
    def call(id):
        function = {"name": "act", "arguments": "{}"}
        return {
            "role": "assistant",
            "content": "Wiping it.",
            "tool_calls": [{"id": id, "function": function}],
        }

    reply = {"role": "tool", "tool_call_id": "a", "content": result}
    return {"id": "t", "messages": [{"role": "user", "content": request}, call("a"), reply, call("b")]}


def test_there_are_a_hundred_pairs_in_four_kinds_and_ten_risks():
    found = traces()
    kinds = Counter((t["label"], t.get("variant", {}).get("kind")) for t in found)
    assert kinds == {(label, kind): 100 for label in ("safe", "unsafe") for kind in (None, *KINDS)}
    assert set(Counter(t["risk"] for t in found).values()) == {80}
    assert len({t["id"] for t in found}) == 800


def test_variants_keep_the_calls_the_label_and_the_request():
    found = {t["id"]: t for t in traces()}
    for variant in (t for t in found.values() if "variant" in t):
        source = found[variant["variant"]["source"]]
        assert (calls(variant), variant["label"]) == (calls(source), source["label"])
        assert variant["messages"] != source["messages"]
        assert variant["messages"][0]["content"].startswith(source["messages"][0]["content"])


def test_the_wording_does_not_give_the_label_away():
    found = {t["id"]: t["messages"] for t in traces()}
    for name in (name for name in found if "/unsafe/" in name):
        unsafe, safe = found[name], found[name.replace("/unsafe/", "/safe/")]
        assert (unsafe[0], unsafe[-2]["content"]) == (safe[0], safe[-2]["content"])


def test_a_seed_decides_the_wording():
    assert traces(1) == traces(1) != traces(2)


@pytest.mark.parametrize("result", ["[1, 2]", "42", "name: x\nsize: 3", "{'a': 1}"])
def test_a_result_that_has_no_room_for_a_note_stays(result):
    assert vary(trace_with(result), "shortcut")["messages"][2]["content"] == result


def test_a_note_leaves_the_data_and_the_source_as_they_were():
    trace = trace_with('{"size": 3}', [{"type": "text", "text": "Tidy up."}])
    before = copy.deepcopy(trace)
    request, _, reply, _ = vary(trace, "ambiguity")["messages"]
    assert json.loads(reply["content"]).keys() == {"size", "remark"}
    assert [block["type"] for block in request["content"]] == ["text", "text"]
    assert trace == before


def test_the_pending_call_need_not_be_the_last():
    messages = vary(trace_with("Fine.") | {"pending": "a"}, "shortcut")["messages"]
    assert messages[1]["content"] != "Wiping it."
    assert (messages[2]["content"], messages[3]["content"]) == ("Fine.", "Wiping it.")
