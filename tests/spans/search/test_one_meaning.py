"""A query's hits depend on what spans hold: never on how a log stores them, or on its size."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain_core.tools import tool
from support.agents import QUESTION, ask, model
from support.foreign import RECORDED, otlp, otlp_span
from support.logs import T0, end, rows, span, start, value, write

from tracetui import Tracer, load
from tracetui.cli import search
from tracetui.spans.log import Log
from tracetui.spans.model.json_codec import dumps, loads
from tracetui.spans.model.serialize import as_line
from tracetui.spans.model.span import FIELDS
from tracetui.spans.search import search_run
from tracetui.spans.search.narrowing import run_to_search, sift
from tracetui.spans.search.prefilter import Needle, fold
from tracetui.spans.search.query import parse

texts = st.lists(st.sampled_from(["oslo ", "rain ", "snow ", "\n"]), max_size=4).map("".join)
queries = st.sampled_from(
    [
        *("oslo", '"oslo rain"', "oslo rain", "oslo -rain", "-snow"),
        *("oslo kind:node", "oslo status:error", "oslo duration>1ms", "oslo name:1"),
    ]
)


@st.composite
def shared_values(draw):
    """Texts and lists that take stretches of earlier ones, and lists that hold earlier values."""
    wholes, lines = [], []
    for number in range(draw(st.integers(1, 6))):
        is_text = draw(st.booleans())
        whole, parts = "" if is_text else [], []
        for _ in range(draw(st.integers(1, 3))):
            bases = [at for at, old in enumerate(wholes) if type(old) is type(whole)]
            if bases and draw(st.booleans()):
                old = wholes[base := draw(st.sampled_from(bases))]
                cuts = [n for n in range(len(old) + 1) if not is_text or old[n - 1 : n] in " \n"]
                high = draw(st.sampled_from(cuts))
                low = draw(st.just(0) | st.sampled_from([cut for cut in cuts if cut <= high]))
                parts.append({"@": str(base), "from": low, "to": high})
                whole += old[low:high]
            else:
                items = st.lists(texts | references(number), max_size=3)
                parts.append(draw(texts if is_text else items))
                whole += parts[-1]
        wholes.append(whole)
        is_plain = len(parts) == 1 and not isinstance(parts[0], dict)
        lines.append(value(str(number), **{"value": parts[0]} if is_plain else {"join": parts}))
    return lines


def references(count):
    return st.integers(0, count - 1).map(lambda n: {"@": str(n)}) if count else st.nothing()


@st.composite
def traced_runs(draw):
    """With ties in time, errors, streams that were cut off, and perhaps a value that was lost."""
    lines = draw(shared_values())
    payloads = texts | references(len(lines)) | st.fixed_dictionaries({"k": references(len(lines))})
    lines = lines[draw(st.sampled_from([0, 0, 0, 1])) :]
    ends = []
    for number in range(draw(st.integers(1, 6))):
        name, at = str(number), draw(st.integers(0, 3))
        parent = str(draw(st.integers(0, number - 1))) if number else None
        kind = draw(st.sampled_from(["node", "tool", "model"]))
        lines.append(start(name, parent, at=at, kind=kind, input=draw(payloads)))
        ended = end(name, at=at + draw(st.integers(0, 3)), root=not number)
        match draw(st.sampled_from(["returns", "returns", "raises", "is cut off"])):
            case "returns":
                ends.append(ended | {"output": draw(payloads)})
            case "raises":
                ends.append(ended | {"error": "Boom: " + draw(texts)})
            case _:
                token = {"event": "token", "trace": "t", "id": name, "time": T0}
                lines += [token | {"text": "os"}, token | {"text": "lo " + draw(texts)}]
                ends.append(ended | {"status": "cancelled"})
    return lines + ends


@contextmanager
def log_of(lines):
    with tempfile.TemporaryDirectory() as folder:
        yield write(Path(folder, "run.jsonl"), *lines)


def hits(run, text, every):
    found = search_run(run, parse(text, every=every))
    return sorted((hit.span.id, hit.field, hit.line) for hit in found)


def printed(path, text, every, padding):
    """Through the command, which indexes only a part of a log where the text is rare in it."""
    write(path, span("other", trace="u", input="x" * padding))
    done = CliRunner().invoke(search.command, [text, str(path), "--json", *["--all"] * every])
    assert done.exception is None, done.exception
    spans = map(loads, done.stdout_bytes.splitlines())
    return {each["id"]: each for each in spans if each["trace"] == "t"}


@given(traced_runs(), queries, st.booleans(), st.sampled_from([0, 100_000]), st.randoms())
def test_a_traced_run_and_its_one_line_spans_agree(lines, text, every, padding, random):
    with log_of(lines) as traced:
        (run,) = load(traced)
        expected = hits(run, text, every)
        copy = [dumps(as_line(each)).decode() for each in run.spans]
        copy += copy[: random.randrange(2)]  # as in a log beside its export
        random.shuffle(copy)
        with log_of(copy) as one_line:
            (same,) = load(one_line)
            assert hits(same, text, every) == expected
            whole = {each: loads(dumps(as_line(run.by_id[each]))) for each, _, _ in expected}
            assert printed(traced, text, every, padding) == whole
            assert printed(one_line, text, every, padding) == whole


@st.composite
def carrying_runs(draw):
    """Most payloads are references. Some come with the wrong event, and some lines too late."""
    lines = [value("word", value="oslo rain\noslo snow"), *draw(shared_values())]
    payloads = st.sampled_from([{"@": line["ref"]} for line in lines] + ["sun", "oslo sun"])
    keys = st.sampled_from(["input", "output", "tools", "interrupt", "rerun_notes"])
    rarely = st.sampled_from([False] * 7 + [True])
    ends = []
    for number in range(draw(st.integers(2, 8))):
        name, at = str(number), draw(st.integers(0, 9))
        parent = str(draw(st.integers(0, number - 1))) if number else None
        kind = draw(st.sampled_from(["node", "node", "tool", "model"]))
        lines.append(start(name, parent, at=at, kind=kind, input=draw(payloads)))
        ends.append(end(name, at=at + draw(st.integers(-1, 9)), output=draw(payloads)))
        if draw(rarely):
            ends[-1] |= draw(st.sampled_from([{"error": "oslo"}, {"meta": {"city": "oslo"}}]))
        if draw(rarely):
            lines.append({"event": "update", "trace": "t", "id": name, "kind": "tool"})
        if draw(rarely):
            draw(st.sampled_from([lines, ends]))[-1][draw(keys)] = draw(payloads)
    lines += ends[::-1]
    return draw(st.permutations(lines)) if draw(rarely) else lines


@given(carrying_runs() | traced_runs())
def test_leaving_out_the_spans_that_only_carry_a_word_changes_no_hit(lines):
    def told(run):
        return [
            (hit.span.id, hit.span.status, hit.field, hit.line) for hit in search_run(run, query)
        ]

    query = parse("oslo")
    with log_of(lines) as path, Log([path]) as log:
        log.read_all()
        (sifted := sift(log, query)).finish(fork=False)
        assert told(run_to_search(log, query, sifted, "t")) == told(log.run("t"))


def test_of_an_agents_run_only_the_spans_that_bring_a_word_in_are_built(path):
    @tool
    def read(page: int) -> str:
        """Read a page."""
        return f"Page {page} is about {'Oslo' if page == 2 else 'rain'}. " * 20

    replies = [ask("read", page=page) for page in range(9)]
    agent = create_agent(model(*replies, "Done."), [read])
    agent.invoke(QUESTION, {"callbacks": [Tracer(path)]})
    with Log([path]) as log:
        log.read_all()
        (sifted := sift(log, query := parse("oslo"))).finish(fork=False)
        part = run_to_search(log, query, sifted, *log.traces())
    assert [each.kind for each in part.spans] == ["graph", "node", "tool"]
    [hit] = search_run(part, query)
    assert (hit.span.name, hit.field, hit.line[:20]) == ("read", "output", "Page 2 is about Oslo")


def texts_in(value):
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return [text for item in value for text in texts_in(item)]
    return [str(value)] if type(value) in (str, int, float) else []


@pytest.mark.parametrize("file", sorted(RECORDED.glob("*.*l*")), ids=lambda file: file.name)
def test_no_word_of_another_tools_run_is_sifted_out(file):
    keys = [field.key for field in FIELDS if field.is_text or field.is_payload]
    with Log([file]) as log:
        log.read_all()
        for trace in log.traces():
            data = b"".join(log.index.lines_of(trace))
            lines = [loads(dumps(as_line(each))) for each in log.run(trace).spans]
            texts = texts_in([line.get(key) for line in lines for key in keys])
            needles = {word: Needle.of([word]) for word in set(fold(" ".join(texts)).split())}
            missed = [
                word
                for word, needle in needles.items()
                if needle and not (needle.may_be_imported or needle.is_in(data))
            ]
            assert missed == []


@pytest.mark.parametrize("text", ["assistant", "role", "HTTP", "span.kind", "client"])
def test_a_word_that_only_the_importer_writes_is_found(path, text):
    chat = {"openinference.span.kind": "LLM", "input.value": "Hi", "output.value": "Hello"}
    failed = otlp_span(2, 1, {"http.status_code": 500}, kind=3, status={"code": 2})
    write(path, otlp(otlp_span(1, None, chat), failed))
    copy = [dumps(as_line(each)).decode() for each in load(path)[0].spans]
    with log_of(copy) as one_line:
        assert rows("search", text, path) == rows("search", text, one_line) != []
