"""Any value can be traced, reads back as it was at that moment, and is written once."""

import copy
import dataclasses
import datetime
import enum
import gc
import json
import os
import re
import threading
import tracemalloc
import uuid
import weakref
from collections import defaultdict, deque, namedtuple

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.runnables import RunnableLambda
from pydantic import BaseModel, Field
from support.tracing import graph_of, only_run

from tracetui.spans import load
from tracetui.tracers import Tracer, traced
from tracetui.tracers.langchain import runs as langchain_runs
from tracetui.tracers.serialize import to_json


@traced
def see(value):
    pass


def read_back(path, values, **options):
    """Trace each of `values` in one run, and read what the log has of them."""

    @traced
    def run():
        for value in values:
            see(value)

    with Tracer(path, **options):
        run()
    return [span.input["value"] for span in load(path)[-1].spans[1:]]


texts = st.text() | st.text("@", max_size=3) | st.text("ab \n", min_size=1).map(lambda t: t * 400)
keys = st.sampled_from(["a", "b", "@", "@@", ""]) | st.text(max_size=5)
scalars = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
)
values = st.recursive(
    scalars | st.sampled_from([0, 1, 2**70]) | texts,
    lambda inner: st.lists(inner, max_size=12) | st.dictionaries(keys, inner),
    max_leaves=40,
)


def exactly(value):
    """As JSON, in which `true` is not `1`."""
    return json.dumps(value, sort_keys=True)


@given(st.lists(values, max_size=4))
def test_any_value_reads_back_equal(tmp_path_factory, written):
    path = tmp_path_factory.mktemp("log") / "run.jsonl"
    assert exactly(read_back(path, written * 2, mask=False)) == exactly(written * 2)


@given(st.randoms(use_true_random=True), st.lists(values, min_size=1, max_size=5))
def test_a_value_that_is_edited_in_place_reads_back_as_it_was_each_time(
    tmp_path_factory, random, pool
):
    def edits():
        for _ in range(40):
            target = random.choice([state["rows"], state["rows"], state["table"], *state["rows"]])
            new = copy.deepcopy(random.choice([*pool, {"n": [0, 1]}, 0, False, 1, True]))
            if isinstance(target, dict):
                target[random.choice([*target, "new"])] = new
            elif isinstance(target, list):
                at = random.randint(0, len(target))
                target[at : at + random.randint(0, 2)] = random.choice(
                    [[], [new], target[-3:][::-1]]
                )
            state["text"] = state["text"][: random.randint(1500, 3000)] + "more words " * 20
            expected.append(exactly(state))
            yield state if random.random() < 0.8 else copy.deepcopy(state)

    rows, table = [{"n": n} for n in range(12)], {str(n): [n % 2] for n in range(12)}
    state, expected = {"rows": rows, "table": table, "text": "word " * 400}, []
    path = tmp_path_factory.mktemp("log") / "run.jsonl"
    assert list(map(exactly, read_back(path, edits(), mask=False))) == expected


def test_a_long_list_that_is_edited_all_over_reads_back_in_any_order(path):
    def edits():
        for step in range(400):
            tasks[step * 37 % 400]["done"] = True
            yield tasks

    @traced
    def run():
        for value in edits():
            see(value)

    tasks = [{"task": number} for number in range(400)]
    with Tracer(path):
        run()
    assert only_run(path).spans[-1].input["value"] == tasks


@pytest.mark.parametrize(
    ("odd", "written"),
    [
        ({"x": 0.5}, {"x": 0.5}),
        ({"@": "key"}, {"@": "key"}),
        ([float("nan")], ["NaN"]),
        ({1: 2**70}, {"1": 2**70}),
        ({"api_keys": ["a"]}, {"api_keys": ["?"]}),
        (["x-api-key", "a1"], ["x-api-key", "?"]),
        ({"value": "a", "name": "DB_PASS"}, {"value": "?", "name": "DB_PASS"}),
        ("line\nhf_" + "A1" * 12, "line\n?"),
    ],
)
def test_one_odd_row_among_many(path, odd, written):
    rows = [{"id": number} for number in range(100)]
    seen = read_back(
        path, [[*rows, odd], dict(zip(map(str, range(101)), [*rows, odd], strict=True))]
    )
    seen = json.loads(re.sub(r"\[secret:\w+\]", "?", json.dumps(seen)))
    assert seen[0] == list(seen[1].values()) == [*rows, written]


def test_a_message_that_is_edited_in_place(path):
    def edits():
        yield history
        history[1].tool_calls[0]["args"]["n"] = True
        yield history
        history[2].content = "edited"
        yield history

    call = {"id": "c", "name": "f", "args": {"n": 1}}
    history = [HumanMessage("a"), AIMessage("", tool_calls=[call]), *map(HumanMessage, "bcd")]
    seen = read_back(path, edits())
    assert [exactly(h[1]["tool_calls"][0]["args"]["n"]) for h in seen] == ["1", "true", "true"]
    assert [h[2]["content"] for h in seen] == ["b", "b", "edited"]


class Size(enum.Enum):
    LARGE = "large"


class Item(BaseModel):
    size: Size
    note: str = Field("hidden", repr=False)


@dataclasses.dataclass
class Basket:
    items: tuple


class Ordinary:
    def __init__(self):
        self.shown, self._private = {"x": 1}, "hidden"

    def __repr__(self):
        raise AssertionError("the tracer ran the program's code")

    __iter__ = __getattr__ = __repr__


cycle = []
cycle.append(cycle)


@pytest.mark.parametrize(
    ("value", "written"),
    [
        (Basket((Item(size=Size.LARGE),)), {"items": [{"size": "large"}]}),
        (Ordinary(), {"shown": {"x": 1}}),
        (namedtuple("Point", "x y")(1, 2), {"x": 1, "y": 2}),
        (defaultdict(list, a=deque([{2, 1}])), {"a": [[1, 2]]}),
        ({1: "a", (2, 3): "b", None: "c"}, {"1": "a", "[2, 3]": "b", "None": "c"}),
        ([float("nan"), -float("inf"), *[0.5] * 9], ["NaN", "-Infinity", *[0.5] * 9]),
        ([datetime.date(2024, 2, 29), uuid.UUID(int=0)], ["2024-02-29", str(uuid.UUID(int=0))]),
        (b"\x00\xff", "data:application/octet-stream;base64,AP8="),
        ("half \ud83d", "half \ud83d"),
        (cycle, ["[cycle]"]),
        ([threading.Lock(), iter([1]), len], ["<lock>", "<list_iterator>", "<len>"]),
        (Document("text", metadata={"page": 1}), {"page_content": "text", "metadata": {"page": 1}}),
        (
            ToolMessage("no", tool_call_id="c", status="error", id="m"),
            {"role": "tool", "content": "no", "tool_call_id": "c", "id": "m", "status": "error"},
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_json_lacks(path, value, written):
    assert read_back(path, [value]) == [written]


def test_tracing_uses_up_no_iterator_and_keeps_no_object_alive(path, tracing):
    numbers, thing = (n for n in range(3)), Ordinary()
    messages = [ToolMessage("x", tool_call_id=str(n), artifact=thing) for n in range(5)]
    alive = [weakref.ref(thing), weakref.ref(messages[0])]

    @traced
    def run():
        see([numbers, thing, messages])
        see(messages)

    with Tracer(path):
        run()
    graph_of(a=lambda state: None).invoke({"value": messages}, tracing | {"metadata": {"o": thing}})
    thing = messages = None
    gc.collect()
    assert [reference() for reference in alive] == [None, None]
    assert list(numbers) == [0, 1, 2]


def test_twenty_megabytes_are_kept_whole_and_written_once(path):
    book = "Every page is the same. " * 900_000
    assert read_back(path, [book, {"again": book}]) == [book, {"again": book}]
    assert path.stat().st_size < len(book) + 5000


def test_past_a_limit_a_value_is_marked_as_cut(path, monkeypatch):
    monkeypatch.setattr(to_json, "MAX_TEXT", 10)
    monkeypatch.setattr(to_json, "MAX_ITEMS", 10_000)
    deep = doubling = []
    for _ in range(3000):
        deep = [deep]
    for _ in range(100):
        doubling = [doubling, doubling]
    text, nested, large = read_back(path, ["x" * 11, deep, doubling])
    assert text == "xxxxxxxxxx [cut: 11 characters in all]"
    assert "[" * 120 + '"[cut: nested too deeply]"' in json.dumps(nested)
    assert large[1] == "[cut: too large]"


@pytest.mark.parametrize("shape", ["same", "copied", "windowed", "text"])
def test_a_thousand_turns_take_ten_times_the_bytes_of_a_hundred(tmp_path, shape):
    def turns(count):
        history, transcript = [], ""
        for turn in range(count):
            history.append(AIMessage(f"Turn {turn}. " + "So on. " * 30, id=str(turn)))
            transcript += history[-1].content
            if shape == "text":
                yield transcript + "Answer:"
            elif shape == "copied":
                yield [{"said": message.content} for message in history]
            else:
                yield {"messages": history}
                yield [
                    SystemMessage(f"It is turn {turn}."),
                    *history[-20 * (shape == "windowed") :],
                ]

    sizes = []
    for count in (100, 1000):
        path = tmp_path / f"{count}.jsonl"
        with Tracer(path):
            traced(lambda count=count: [see(value) for value in turns(count)] and None)()
        sizes.append(path.stat().st_size)
    last = json.dumps(only_run(path).spans[-1].input)
    assert "Turn 999." in last and "Turn 980." in last and "not in this log" not in last
    assert sizes[1] < 12 * sizes[0]


def test_memory_stays_flat_over_many_runs(monkeypatch):
    def held_after(runs):
        for number in range(runs):
            look.invoke(f"{number} " * 100)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    monkeypatch.setattr(langchain_runs, "_ENDED_KEPT", 10)
    look = RunnableLambda(see, name="look")
    tracemalloc.start()
    try:
        with Tracer(os.devnull):
            before, after = held_after(200), held_after(200)
    finally:
        tracemalloc.stop()
    assert after - before < 10_000


def test_objects_that_all_refer_to_each_other_are_cut_long_before_every_path_is_walked(path):
    @dataclasses.dataclass
    class City:
        name: str
        roads: list

    cities = [City(f"city {number}", []) for number in range(30)]
    for city in cities:
        city.roads += cities
    with Tracer(path):
        see(cities[0])
    text = json.dumps(only_run(path).root.input)
    assert all(city.name in text for city in cities) and "[cut: shown above" in text
    assert len(text) < 1_000_000
