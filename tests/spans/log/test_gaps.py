"""A run that lost lines says so, in the index, in the built run and in what is made of it."""

import gzip
import json

import pytest
from support.logs import T0, as_bytes, end, rows, span, start, tracetui, value, write

from tracetui.spans import load
from tracetui.spans.log import Log
from tracetui.spans.model.shared_values import TOO_LARGE

WHOLE = [
    start("root"),
    value("1", value=["Hi"]),
    value("2", join=[{"@": "1", "from": 0, "to": 1}, ["Hello"]]),
    start("node", "root", at=1, input={"@": "2"}),
    start("tool", "node", at=2),
    end("tool", at=3),
    end("node", at=4),
    end("root", at=5, root=True),
]


def loss(*, at, unwritten=0, ended=0):
    line = {"v": 2, "event": "loss", "trace": "t", "id": "root", "time": T0 + at * 1000}
    return line | {"unwritten": unwritten, "ended": ended}


def is_incomplete(*paths):
    with Log(paths) as log:
        log.read_all()
        run = log.run("t")
        assert log.summary("t") == run.summary
    assert run.summary.incomplete == bool(run.root.incomplete)
    return run.summary.incomplete


@pytest.mark.parametrize("lost", [[0], [1], [2], [3], [4], [3, 6]])
def test_a_missing_start_or_value_is_a_gap(path, lost):
    assert is_incomplete(write(path, *[x for n, x in enumerate(WHOLE) if n not in lost]))


@pytest.mark.parametrize(
    "lines",
    [
        WHOLE,
        WHOLE[:5],
        WHOLE[::-1],
        [*WHOLE[:5], *WHOLE, value("unused", value=1)],
        [start("root", meta={"@": "home"}, input={"@@": "escaped", "text": '{"@": "3"}'})],
        [span("a", "in another service", input={"@": "1"})],
        [value("é", value=1), start("root", input={"@": "é"})],
    ],
)
def test_a_whole_run_raises_no_alarm(path, lines):
    assert not is_incomplete(write(path, *lines))


def test_events_that_could_not_be_written(path):
    assert is_incomplete(write(path, *WHOLE[:4], loss(at=3, unwritten=2), *WHOLE[6:]))


def test_the_halves_of_a_rotated_run_are_whole_only_together(path):
    older = write(path.with_name("older"), *WHOLE[:6])
    write(path, *WHOLE[:4], loss(at=3, ended=1), *WHOLE[6:])
    assert is_incomplete(path)
    assert not is_incomplete(older, path) and not is_incomplete(path, older)


def test_the_mark_goes_when_the_line_turns_up(path):
    write(path, WHOLE[0], *WHOLE[2:])
    with Log([path], follow=True) as log:
        log.read(9)
        reader = log.reader("t")
        reader.read()
        assert reader.run.root.incomplete
        write(path, WHOLE[1])
        log.read(9)
        reader.read()
        assert not reader.run.summary.incomplete


def test_runs_tells_of_a_gap_also_in_a_copy(path):
    write(path, WHOLE[0], *WHOLE[2:])
    assert "ok, incomplete" in tracetui("runs", path).stdout
    copy = write(path.with_name("copy"), *rows("show", path))
    assert [run["incomplete"] for run in rows("runs", copy)] == [True]


def page(number, **options):
    item = {"id": f"o{number}", "traceId": f"t{number}", "type": "SPAN", "name": "answer"}
    item |= {"projectId": "shop", "startTime": "2027-01-02T10:00:00Z"}
    meta = {"page": number, "limit": 1, "totalItems": 2, "totalPages": 2}
    return json.dumps({"data": [item], "meta": meta}, **options)


def gaps(*paths):
    with Log(paths) as log:
        log.read_all()
        return log.gaps()


@pytest.mark.parametrize("indent", [None, 2])
def test_one_page_of_two_is_a_gap(path, indent):
    (gap,) = gaps(write(path, page(1, indent=indent)))
    assert "1 of 2 pages" in gap
    assert gaps(path, write(path.with_name("second"), page(2))) == []


def test_an_archive_that_is_cut_short_is_a_gap(path):
    path.write_bytes(gzip.compress(as_bytes(WHOLE))[:-6])
    assert gaps(path) == [f"cannot read all of {path}: its gzip data is cut short"]


def doubling(field, twice, first):
    values = [value(str(n), **{field: twice(n - 1)}) for n in range(1, 60)]
    root = start("root", input={"@": "59"}, output={"@": "2"})
    return [value("0", value=first), *values, root, end("root", root=True)]


NESTED = doubling("value", lambda n: [{"@": str(n)}] * 2, "word")
JOINED = doubling("join", lambda n: [{"@": str(n), "from": 0, "to": 2**n}] * 2, ["word"])


@pytest.mark.parametrize(
    ("lines", "small"),
    [
        (NESTED, [["word"] * 2] * 2),
        (JOINED, ["word"] * 4),
        (doubling("join", lambda n: [{"@": str(n), "from": 0, "to": 2**n}] * 2, "w"), "wwww"),
    ],
)
def test_values_that_double_again_and_again_are_cut(path, lines, small):
    (run,) = load(write(path, *lines))
    assert (run.root.input, run.root.output) == (TOO_LARGE, small)


def test_a_history_that_is_edited_at_each_turn_is_not_cut(path):
    def edit(n):
        return [{"@": str(n), "from": 0, "to": 1}, [n], {"@": str(n), "from": 2, "to": 3}]

    (run,) = load(write(path, *doubling("join", edit, ["first", 0, "last"])))
    assert run.root.input == ["first", 58, "last"]


def test_the_count_of_values_on_the_roots_end(path):
    lines = [*WHOLE[:-1], WHOLE[-1] | {"value_events": 2}]
    assert not is_incomplete(write(path, *lines))
    assert is_incomplete(write(path.with_name("damaged"), lines[0], *lines[2:]))
