"""A file as people really save it reads like a clean one, or says why it cannot."""

import gzip
import json

import pytest
from support.logs import as_bytes, end, span, start, write

from tracetui.spans import InputError, load
from tracetui.spans.log import Log
from tracetui.spans.model.serialize import as_line

LINES = [
    span("tool", "root", at=1, kind="tool", input={"city": "Zürich"}),
    span("root", took=9),
    start("live", trace="u", at=20, input="日本"),
    end("live", trace="u", at=30, root=True),
]
CLEAN = as_bytes(LINES)
VARIANTS = {
    "bom": b"\xef\xbb\xbf" + CLEAN,
    "bom on each line": b"".join(b"\xef\xbb\xbf" + line for line in CLEAN.splitlines(True)),
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "cr": CLEAN.replace(b"\n", b"\r"),
    "blank lines": b"\n \n" + CLEAN.replace(b"\n", b"\n\n"),
    "no last newline": CLEAN.rstrip(),
    "no newlines": CLEAN.replace(b"\n", b""),
    "hole": b"\0" * 100 + CLEAN,
    "array": json.dumps(LINES).encode(),
    "array by line": b"[\n" + CLEAN.rstrip().replace(b"\n", b",\n") + b"\n]\n",
    "pretty array": json.dumps(LINES, indent=2).encode(),
    "pretty objects": "\n".join(json.dumps(line, indent=2) for line in LINES).encode(),
    "utf-16": CLEAN.decode().encode("utf-16"),
    "gzip": gzip.compress(CLEAN),
    "gzip in parts": b"".join(map(gzip.compress, CLEAN.splitlines(True))),
    "gzip of an array": gzip.compress(json.dumps(LINES, indent=1).encode()),
    "a prefix": CLEAN.replace(b'\n{"trace', b'\nprogress 50%{"trace'),
}


def read(path):
    return [(span.input, as_line(span) | {"input": 0}) for run in load(path) for span in run.spans]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", VARIANTS)
def test_reads_like_a_clean_file(path, tmp_path, name):
    (variant := tmp_path / "variant").write_bytes(VARIANTS[name])
    assert read(variant) == read(write(path, *LINES))


@pytest.mark.parametrize("content", [*VARIANTS.values(), json.dumps(LINES[0]).encode()])
def test_and_so_it_does_when_it_is_followed(path, content):
    path.write_bytes(content)
    with Log([path], follow=True) as log:
        while log.read(1):
            pass
        assert list(map(log.summary, log.traces())) == [run.summary for run in load(path)]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(("indent", "numbers"), [(None, (1, 3)), (1, (1, 10))])
def test_stray_output_is_reported_by_line_and_the_rest_loads(path, pack, indent, numbers):
    first, second = (json.dumps(span(name, trace=name), indent=indent) for name in "ab")
    path.write_bytes(pack(as_bytes(["[INFO] starting", first, "{'oops': 1}", second])))
    with pytest.warns() as warned:
        assert [run.trace for run in load(path)] == ["a", "b"]
    assert [str(w.message) for w in warned] == [f"{path}:{n}: skipped: not JSON" for n in numbers]


def test_an_event_that_follows_a_torn_one_is_saved(path):
    write(
        path,
        start("a"),
        '{"event":"end","trace":"t","output":"cut sh' + json.dumps(end("a", root=True)),
    )
    assert load(path)[0].status == "ok"


def test_gzip_that_is_cut_short_gives_what_it_has(path):
    path.write_bytes(gzip.compress(CLEAN)[:-6])
    with pytest.warns(match="cannot read all of .*cut short"):
        assert len(load(path)) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0", r"is not a trace \(a binary file\); formats read: tracetui"),
        (b"Dear diary\n", r"is not a trace \(not JSON\)"),
        (b'{"name": "package", "version": "1"}', 'it has no "start"'),
        (b"[1, 2]", "is not a trace"),
        (as_bytes([start("a", v=3)]), "log format 3: upgrade tracetui"),
        (b'{"input":' + b"[" * 10**6 + b"]" * 10**6 + b"}\n", "about 900 levels"),
        (b"\x1f\x8bnot really", "gzip data is damaged"),
    ],
)
def test_what_is_no_trace_says_why(path, content, message):
    path.write_bytes(content)
    with pytest.raises(InputError, match=message):
        load(path)


def test_a_missing_file_is_named(path):
    with pytest.raises(InputError, match=r"run\.jsonl does not exist"):
        load(path)


def test_an_empty_file_has_no_runs(path):
    assert load(write(path)) == []


def test_a_folder_gives_its_traces_and_names_the_rest(tmp_path):
    write(tmp_path / "a.jsonl", span("root"))
    write(tmp_path / "b.jsonl", span("child", "root"), span("root"))
    write(tmp_path / "README", "Some notes", "on two lines")
    with pytest.warns() as warned:
        assert [len(run.spans) for run in load(tmp_path)] == [2]
    assert [str(w.message).split(" (")[0] for w in warned] == [
        f"{tmp_path / 'README'} is not a trace"
    ]


@pytest.mark.parametrize(
    "text",
    [
        f"\x1b[32mapp-1 | {json.dumps(span('a'))}\x1b[0m\n",
        f"[null, {json.dumps(span('a'))}, null]",
    ],
)
def test_a_span_amid_other_text(path, text):
    path.write_text(text)
    assert load(path)[0].root.name == "a"


def test_a_log_joined_to_an_indented_file(path):
    write(path, start("a"), json.dumps([span("b", trace="u", at=1)], indent=2))
    assert [run.root.name for run in load(path)] == ["a", "b"]


def test_indented_spans_after_a_programs_own_json(path):
    write(path, {"level": "info"}, json.dumps(span("a"), indent=2))
    with pytest.warns(UserWarning, match=":1: skipped"):
        assert load(path)[0].root.name == "a"
