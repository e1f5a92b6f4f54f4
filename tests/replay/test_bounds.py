"""Trace files that are laid out unusually or past a limit, and arguments that a schema converts."""

import gzip
import json

import pytest

from agentguard._replay.traces import files, read_runs


def read(path):
    problems = []
    return [run.id for run in read_runs([path], report=problems.append)], problems


def run(id, text="Go."):
    return json.dumps({"id": id, "messages": [{"role": "user", "content": text}]})


@pytest.mark.parametrize("ids", [["a"], ["a", "b"]])
@pytest.mark.parametrize("first", ["[", "{", '{"id": "x", "messages": ['])
def test_a_broken_first_line_loses_no_later_run(save, first, ids):
    found, (problem,) = read(save(first, *map(run, ids)))
    assert (found, "runs.jsonl:1:" in problem) == (ids, True)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    ("text", "ids", "place"),
    [
        (f'{{"é": }}\n{run("a")}', ["a"], ":1: the line cannot be read as JSON: Expecting value, column 7."),
        (f'{run("a")}\r\n"\udce9"\r\n{run("b")}', ["a", "b"], ":2: the line cannot be read as JSON: 'utf-8'"),
        (f'[\n{run("a")},\n"\udce9"\n]', ["a"], ":3: cannot be read past here"),
    ],
    ids=["column", "bad byte in a line", "bad byte in a document"],
)
def test_an_error_has_its_place_with_or_without_a_bom(tmp_path, pack, encoding, text, ids, place):
    (path := tmp_path / "runs").write_bytes(pack(text.encode(encoding, "surrogateescape")))
    found, (problem,) = read(path)
    assert found == ids
    assert problem.startswith(f"{path}{place}")


@pytest.mark.parametrize("layout", ["{}\n", "[\n{}\n]"])
def test_text_outside_ascii_is_kept_whole(tmp_path, layout):
    name = "é\u2028\ufeff😀" * 50_000
    record = json.dumps({"id": name, "messages": []}, ensure_ascii=False)
    (path := tmp_path / "runs").write_text(layout.format(record), "utf-8-sig")
    assert read(path) == ([name], [])


@pytest.mark.parametrize("count", [1, 2, 48, 49, 50])
@pytest.mark.parametrize("separator", [",\n", "\n,"])
def test_an_array_with_a_run_on_each_line(save, count, separator):
    ids = [str(number) for number in range(count)]
    assert read(save("[", separator.join(map(run, ids)), "]")) == (ids, [])


def test_a_run_with_a_message_on_each_line(save):
    message = '{"role": "user", "content": "Go."}'
    assert read(save('{"id": "a", "messages": [', f"{message},", message, "]}")) == (["a"], [])


@pytest.mark.parametrize("filler", [b"\n", b"x\n", b"a"])
def test_a_gzip_file_that_expands_too_far_is_refused(tmp_path, monkeypatch, filler):
    monkeypatch.setattr(files, "MAX_RECORD", 100_000)
    (path := tmp_path / "runs.gz").write_bytes(gzip.compress(filler * 5_000_000))
    assert read(path) == ([], [f"{path}: it expands past the limit of 500 times its size. Unpack it first."])


@pytest.mark.parametrize("endless", ['"' + "a" * 500_000, " " * 500_000], ids=["text", "space"])
def test_a_document_is_not_read_past_the_limit_on_a_run(save, monkeypatch, endless):
    monkeypatch.setattr(files, "MAX_RECORD", 100_000)
    found, (problem,) = read(save("[", *(f"{run(id, 'a' * 60_000)}," for id in "abc"), endless))
    assert (found, "past the limit of 100,000 bytes" in problem) == (["a", "b", "c"], True)


@pytest.mark.parametrize(
    ("schema", "given", "rule", "verdict"),
    [
        ({"type": "integer"}, "5", "args.x == 5", "allow"),
        ({"type": "number"}, "5.5", "args.x == 5.5", "allow"),
        ({"type": ["boolean", "null"]}, "false", "!args.x", "allow"),
        ({"anyOf": [{"type": "integer"}, {"type": "string"}]}, "5", "args.x == '5'", "allow"),
        ({"type": "array", "items": {"$ref": "#/$defs/A"}}, [{"n": "5"}], "args.x[0].n == 5", "allow"),
        ({"type": "integer"}, "five", "args.x != 5", "deny"),
        ({"$ref": "#/properties/x"}, "5", "args.x == 5", "deny"),
        ({}, "5", "args.x == 5", "deny"),
    ],
)
def test_arguments_get_the_types_of_the_schema(cli, write, save, schema, given, rule, verdict):
    policy = write(json.dumps({"extends": "none", "tools": {"t": {"require": [{"that": rule}]}}}))
    parameters = {"properties": {"x": schema}, "$defs": {"A": {"properties": {"n": {"type": "integer"}}}}}
    call = {"id": "c", "function": {"name": "t", "arguments": json.dumps({"x": given})}}
    trace = {
        "tools": [{"name": "t", "parameters": parameters}],
        "messages": [{"role": "assistant", "tool_calls": [call]}],
    }
    _, out, _ = cli("replay", save(trace), "--policy", policy, "--format", "jsonl")
    assert json.loads(out)["verdict"] == verdict
