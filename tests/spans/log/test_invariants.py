"""What holds for any log, wherever it is cut and however the reads fall."""

import contextlib
import json
import pickle
import tempfile
from pathlib import Path
from unittest import mock

from hypothesis import example, given
from hypothesis import strategies as st
from msgspec.structs import astuple
from pytest import approx, fixture
from support.logs import T0, as_bytes, end, span, start, value, write

from tracetui.spans import InputError
from tracetui.spans.genai.pricing import run_cost
from tracetui.spans.log import Log, index
from tracetui.spans.log.index import entries
from tracetui.spans.log.index.shard import IndexShard
from tracetui.spans.model.json_codec import dumps
from tracetui.spans.model.serialize import as_line
from tracetui.spans.model.span import KINDS, STATUSES, Record
from tracetui.spans.model.usage import Cost
from tracetui.spans.search import run_matches, search_run
from tracetui.spans.search.query import parse

anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["@", "from", "to", "input", "thread_id"]), inner)
    ),
    max_leaves=6,
)
ids = st.sampled_from("abcdef")
times = st.integers(T0, T0 + 50)
usage = st.fixed_dictionaries({"input": st.integers(0, 9), "output": st.integers(0, 9)})
outcomes = st.sampled_from(["passed", "failed"])
billed = {"usage": usage, "cost": st.just(0.5), "meta": st.just({"response_model": "gpt-4o-mini"})}
one_line = st.fixed_dictionaries(
    {"name": st.sampled_from("xy"), "start": times},
    optional={
        "trace": st.sampled_from("tu"),
        "id": ids,
        "parent": ids,
        "end": times,
        "kind": st.sampled_from(KINDS),
        "status": st.sampled_from(STATUSES),
        "error": st.sampled_from(["", "boom"]),
        "usage": usage,
        "model": st.sampled_from(["gpt-4o", "unheard-of"]),
        "attempt": st.just(2),
        "response_id": st.sampled_from("rs"),
        "cost": st.sampled_from([0.0, 0.5]),
        "params": st.just({"provider": "ollama"}),
        "cached": st.booleans(),
        "meta": st.fixed_dictionaries({"thread_id": st.sampled_from([1, "two"])})
        | st.fixed_dictionaries({"test": st.sampled_from([1, "test_it"])}),
        "test_outcome": outcomes,
        "input": anything,
    },
)


@st.composite
def traced_lines(draw):
    """The lines of two interleaved runs, as the tracer could write them."""
    lines, opened, roots = [], [], set()
    for number in range(draw(st.integers(1, 14))):
        trace = draw(st.sampled_from("tu"))
        mine = [line for line in opened if line["trace"] == trace]
        if mine and draw(st.booleans()):
            opened.remove(began := draw(st.sampled_from(mine)))
            line = {key: began[key] for key in ("v", "trace", "id") if key in began}
            line |= {
                "event": "end",
                "end": T0 + number,
                "status": draw(st.sampled_from(["ok", "error"])),
            }
            lines.append(line | draw(st.fixed_dictionaries({}, optional=billed)))
        elif mine or trace not in roots:
            roots.add(trace)
            line = {"parent": draw(st.sampled_from(mine))["id"]} if mine else {"v": 1, "asked": "?"}
            line |= {"event": "start", "trace": trace, "id": str(number), "name": "n"}
            line |= {"start": T0 + number, "kind": draw(st.sampled_from(KINDS)), "model": "gpt-4o"}
            shared = {"event": "value", "trace": trace, "ref": str(number), "value": "é" * number}
            lines += [shared, line | {"input": {"@": str(number)}}]
            opened.append(line)
    for root in [line for line in lines if line.get("asked")]:
        update = {"v": 2, "event": "update", "trace": root["trace"], "id": root["id"]}
        lines += [update | {"test_outcome": each} for each in draw(st.lists(outcomes, max_size=2))]
    return lines


@fixture(autouse=True, scope="module")
def _entries_are_packed_as_in_a_large_log():
    with mock.patch.object(entries, "_MOST_UNPACKED", 1):
        yield


@contextlib.contextmanager
def log_of(data, *, follow=False):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "log")).write_bytes(data)
        with Log([path], follow=follow) as log:
            while log.read(1):
                pass
            yield log


def content(runs):
    return {run.trace: sorted(dumps(as_line(span)) for span in run.spans) for run in runs}


def everything(log):
    return content(map(log.run, log.traces()))


@given(st.lists(one_line, max_size=8) | traced_lines(), st.integers(0, 4))
@example([span("a", "a"), span("b", at=1)], 0)
@example([start("a", error="boom")], 0)
@example([start("a"), start("b", "a"), end("b", root=True)], 0)
@example([start("a"), end("a", root=True, usage={"input": 1, "output": 1})], 0)
def test_the_index_agrees_with_the_built_run(lines, cut):
    with log_of(as_bytes(lines[cut:])) as log:
        for trace in log.traces():
            assert log.summary(trace) == log.run(trace).summary


@given(st.lists(one_line, max_size=8) | traced_lines(), st.integers(1, 900))
def test_the_index_prices_a_run_as_the_built_run_is_priced(lines, chunk):
    with log_of(b"") as log, mock.patch.object(index, "CHUNK", chunk):
        log.price_calls()
        write(log.paths[0], *lines)
        log.read(9)
        for trace in log.traces():
            summary, cost = log.summary_and_cost(trace)
            run = log.run(trace)
            assert (summary, astuple(cost)) == (run.summary, approx(astuple(run_cost(run))))


@given(st.lists(st.lists(one_line, max_size=4), max_size=4), st.booleans())
def test_runs_stay_in_order_of_their_start_as_lines_come(appended, whole):
    with log_of(b"", follow=True) as log:
        for lines in appended:
            write(log.paths[0], *lines)
            log.read_all() if whole else log.read(9)
            known = log.index.shard.entries
            assert log.traces() == sorted(known, key=lambda trace: (known[trace].start, trace))
            for at, trace in enumerate(log.traces()):
                assert [run.trace for run in log.neighbours(trace, 1)] == log.traces()[at + 1 :]


@given(st.lists(one_line, max_size=8))
def test_no_span_is_lost(lines):
    lines = [line | {"name": str(number)} for number, line in enumerate(lines)]
    with log_of(as_bytes(lines)) as log:
        names = [span.name for trace in log.traces() for span in log.run(trace).spans]
    assert sorted(names) == [line["name"] for line in lines]


@given(traced_lines(), st.data())
def test_a_log_cut_at_any_byte_loads_all_its_whole_lines(lines, data):
    whole = as_bytes(lines)
    cut = whole[: data.draw(st.integers(0, len(whole)))]
    kept = whole[: whole.rfind(b"\n", 0, len(cut) + 1) + 1]
    with log_of(cut) as torn, log_of(kept) as clean:
        assert everything(torn) == everything(clean)


@given(
    traced_lines(), st.lists(st.integers(1, 300)), st.integers(1, 500), st.sampled_from([None, 1])
)
@example([value("0", value=1), start("a", input={"@": "0"})], [1, 1], 1, 1)
def test_reading_in_any_chunks_equals_reading_at_once(lines, sizes, chunk, indent):
    whole = rest = as_bytes(json.dumps(line, indent=indent) for line in lines)
    with log_of(whole) as at_once, log_of(b"", follow=True) as live:
        readers = {}
        with mock.patch.object(index, "CHUNK", chunk), open(live.paths[0], "ab", 0) as file:
            for size in [*sizes, len(whole), 0]:
                file.write(rest[:size])
                rest = rest[size:]
                while live.read(0 if rest else 1) and not rest:
                    pass
                for trace in live.traces():
                    readers.setdefault(trace, live.reader(trace)).read()
        assert content(reader.run for reader in readers.values()) == everything(at_once)
        assert list(map(live.summary, live.traces())) == list(
            map(at_once.summary, at_once.traces())
        )
        assert live.bad_line_count == 0


fields = st.sampled_from([*Record.__struct_encode_fields__, "other"])
damaged = st.builds(
    lambda lines, changes: [line | change for line, change in zip(lines, changes, strict=False)],
    st.lists(one_line) | traced_lines(),
    st.lists(st.dictionaries(fields, anything, max_size=2), min_size=6),
)


@given(damaged.map(as_bytes), st.integers(0, 2000), st.binary(max_size=4))
@example(as_bytes([value("0"), start("a", input={"@": "0"})]), 0, b"")
def test_a_damaged_log_gives_strict_json_or_a_message(data, at, noise):
    with log_of(data[:at] + noise + data[at:]) as log:
        assert all(line.number and line.reason for line in log.bad_lines())
        for trace in log.traces():
            run = log.run(trace)
            assert log.summary(trace).spans == len(run.spans) > 0
            search_run(run, parse("x tokens>1 meta.a:b"))
            for each in run.spans:
                line = dumps(as_line(each)).decode(errors="replace")
                assert json.loads(line, parse_constant=int)["id"] == each.id


pieces = st.sampled_from([*'-":<>=,*\\ .', "kind", "tokens", "duration", "meta", "name", "2s", "ß"])


@given(st.lists(pieces | st.text(max_size=3)).map("".join))
def test_any_query_runs_or_gets_a_message(text):
    with log_of(as_bytes([{"name": "n", "start": T0, "input": text}])) as log:
        try:
            query = parse(text)
        except InputError as error:
            assert str(error)
            return
        hits = search_run(log.run(trace := log.traces()[0]), query)
        assert query.terms or run_matches(log, query, trace) == bool(hits)


def test_a_call_is_priced_when_two_workers_each_read_half_of_it():
    def read_by_a_worker(line):
        shard = IndexShard(prices=True)
        shard.count(as_bytes([line]), [0], [1], 0, "")
        return pickle.loads(pickle.dumps(shard))

    call = start("a", kind="model", params={"provider": "ollama"}) | {
        "start": "2026-01-01T00:00:00"
    }
    whole = read_by_a_worker(call)
    whole.merge(read_by_a_worker(end("a", usage={"input": 9, "output": 1})))
    assert whole.entries["t"].bill.total() == Cost(0.0, priced=1)
