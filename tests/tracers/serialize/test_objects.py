"""Recording an object runs none of its code, is never stale, and costs in step with its size."""

import collections
import dataclasses
import datetime
import decimal
import json
import pathlib
import signal

import attrs
import numpy as np
import pydantic
import pytest
from langchain_core.messages import AIMessage, HumanMessage
from sqlalchemy import ForeignKey, create_engine, event, orm, text
from support.system import SPARE_SIGNAL
from support.tracing import only_run

from tracetui.tracers import Tracer, traced


@traced
def see(value):
    pass


def read_back(path, values, **options):
    with Tracer(path, **options):
        traced(lambda: [see(value) for value in values] and None)()
    return [span.input["value"] for span in only_run(path).spans[1:]]


HOOKS = """__getattribute__ __getattr__ __eq__ __ne__ __hash__ __iter__ __len__ __bool__ __str__
    __repr__ __getitem__ keys items values copy isoformat tolist"""


def watched(base, calls):
    """A subclass of `base` that notes each call of its own methods."""

    def hook(name):
        def method(self, *arguments):
            calls.append(name)
            return getattr(base, name)(self, *arguments)

        return method

    names = [name for name in HOOKS.split() if getattr(base, name, None)]
    return type(base)("Watched", (base,), {name: hook(name) for name in names})


@dataclasses.dataclass
class Data:
    n: int


@attrs.define
class Slotted:
    n: int


class Model(pydantic.BaseModel):
    n: object


class Plain:
    def __init__(self, n):
        self.n = n


@pytest.mark.parametrize(
    ("base", "make", "written"),
    [
        *[(base, lambda kind: kind(n=1), {"n": 1}) for base in (Data, Slotted, Model, Plain)],
        *[
            (base, lambda kind: kind(n=1), {"n": 1})
            for base in (dict, collections.OrderedDict, collections.UserDict)
        ],
        *[(base, lambda kind: kind([1]), [1]) for base in (list, tuple, set, collections.deque)],
        (str, lambda kind: kind("a"), "a"),
        (str, lambda kind: {kind("a"): 1}, {"a": 1}),
        (int, lambda kind: kind(1), 1),
        (decimal.Decimal, lambda kind: kind("1.50"), "1.50"),
        (datetime.datetime, lambda kind: kind(2027, 1, 2), "2027-01-02T00:00:00"),
        (pathlib.PurePosixPath, lambda kind: kind("a"), "<Watched>"),
        (ValueError, lambda kind: kind("no"), "Watched: no"),
        (np.ndarray, lambda kind: np.arange(2).view(kind), [0, 1]),
        (HumanMessage, lambda kind: kind("a", id="m"), {"role": "user", "content": "a", "id": "m"}),
    ],
)
@pytest.mark.parametrize("size", [3, 12, 70])
def test_no_method_of_an_object_runs(path, base, make, written, size):
    calls = []
    thing = make(watched(base, calls))
    calls.clear()
    rows = [[{"at": n, "it": each} for n in range(size)] for each in ("a", thing, thing, 1, thing)]
    seen = read_back(path, [*rows, [thing] * size, [thing] * size, {"password_hint": thing}])
    assert calls == []
    assert [table[-1]["it"] for table in seen[:5]] == ["a", written, written, 1, written]
    assert seen[5] == seen[6] == [written] * size


def test_a_lazy_proxy_stays_asleep(path):
    class Lazy:
        __slots__ = ()
        __class__ = __dict__ = property(lambda self: woken.append(self))

    woken = []
    assert read_back(path, [Lazy(), {"password": Lazy()}]) == ["<Lazy>", {"password": "<Lazy>"}]
    assert not woken


def test_a_field_behind_a_descriptor_shows_what_is_stored(path):
    class Checked:
        def __set__(self, order, value):
            order._count = value

        def __get__(self, order, owner):
            assert order is None, "the tracer ran the descriptor"

    @dataclasses.dataclass
    class Order:
        count: int = Checked()
        state: str = dataclasses.field(init=False, default="new")
        lines: list = dataclasses.field(init=False)

    assert read_back(path, [Order(2)]) == [{"count": 2, "state": "new"}]


def test_an_orm_row_sends_no_sql(path):
    class Base(orm.MappedAsDataclass, orm.DeclarativeBase):
        pass

    class Shelf(Base):
        __tablename__ = "shelf"
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True)

    class Book(Base):
        __tablename__ = "book"
        id: orm.Mapped[int] = orm.mapped_column(ForeignKey("shelf.id"), primary_key=True)
        shelf: orm.Mapped[Shelf] = orm.relationship()

    engine, sent = create_engine("sqlite://"), []
    Base.metadata.create_all(engine)
    with orm.Session(engine) as session:
        session.add(Book(1, Shelf(1)))
        session.commit()
        book = session.get(Book, 1)
        event.listen(engine, "before_cursor_execute", lambda *call: sent.append(call))
        assert read_back(path, [book]) == [{"id": 1}]
    engine.dispose()
    assert sent == []


@dataclasses.dataclass
class Part:
    text: str
    owner: object


@pytest.mark.parametrize("part", [Part, lambda text, owner: {"text": text, "owner": owner}])
@pytest.mark.parametrize("owner", [Plain, Data, lambda n: {"n": n}])
def test_parts_that_refer_to_their_owner_cost_linear_bytes(tmp_path, part, owner):
    sizes = []
    for count in (100, 400):
        parts = []
        whole = owner(parts)
        parts += [part(f"part {n}", whole) for n in range(count)]
        (seen,) = read_back(tmp_path / f"{count}.jsonl", [parts[1:]])
        assert [each["text"] for each in seen] == [f"part {n}" for n in range(1, count)]
        sizes.append((tmp_path / f"{count}.jsonl").stat().st_size)
    assert sizes[1] < 5 * sizes[0]


def test_objects_that_are_keys_of_each_others_dicts(path):
    towns = [Plain(n) for n in range(20)]
    for town in towns:
        town.roads = dict.fromkeys(towns, 1)
    (seen,) = read_back(path, [towns[0]])
    assert list(seen["roads"]) == [str({"n": n, "roads": {}}) for n in range(20)]


def test_a_large_object_that_many_refer_to_is_whole_in_each(path):
    titles = [f"title {n}" for n in range(300)]
    library = Data(titles)
    (seen,) = read_back(path, [[Part(str(n), library) for n in range(300)]])
    assert all(each["owner"] == {"n": titles} for each in seen)
    assert path.read_text().count('title 7"') <= 2


@pytest.mark.parametrize("size", [3, 5, 40, 200])
@pytest.mark.parametrize(
    ("holder", "number_in"),
    [
        (lambda n: n, lambda seen: seen),
        (lambda n: {"n": [n]}, lambda seen: seen["n"][0]),
        (lambda n: Model(n=n), lambda seen: seen["n"]),
        (lambda n: (n, "a"), lambda seen: seen[0]),
        (
            lambda n: AIMessage("", tool_calls=[{"id": "c", "name": "f", "args": {"n": n}}]),
            lambda seen: seen["tool_calls"][0]["args"]["n"],
        ),
    ],
)
def test_equal_numbers_of_other_types_are_not_taken_for_the_same(path, size, holder, number_in):
    numbers = [0, False, 0.0, 2, 2.0, 2]
    tables = [[*map(holder, range(5, 4 + size)), holder(n)] for n in numbers]
    seen = read_back(path, [*tables, *[dict(enumerate(table)) for table in tables]])
    last = [table[-1] for table in seen[:6]] + [table[str(size - 1)] for table in seen[6:]]
    assert json.dumps(list(map(number_in, last))) == json.dumps(numbers * 2)


def test_a_dict_that_is_sorted_reads_back_in_its_new_order(path):
    scores = {f"k{n}": n for n in range(100)}
    ranked = dict(reversed(scores.items()))
    assert list(map(list, read_back(path, [scores, ranked]))) == [list(scores), list(ranked)]


def test_after_a_signal_handlers_exception_values_are_still_whole(path):
    def time_out(*_):
        raise TimeoutError

    def mask(text):
        if text == "now" and signals:
            signal.raise_signal(signals.pop())
        return text

    @traced
    def run():
        with pytest.raises(TimeoutError):
            see(state)
        see(state)

    signals, state = [SPARE_SIGNAL], {"page": "word " * 400, "rows": [[1], [2], [3], ["now"]]}
    before = signal.signal(SPARE_SIGNAL, time_out)
    try:
        with Tracer(path, mask=mask):
            run()
    finally:
        signal.signal(SPARE_SIGNAL, before)
    assert only_run(path).spans[-1].input["value"] == state


def test_database_rows_show_their_columns(path):
    with create_engine("sqlite://").connect() as database:
        row = database.execute(text("select 1 a, 'x' b")).one()
        ambiguous = database.execute(text("select 1 a, 2 a")).one()
    named = {"a": 1, "b": "x"}
    assert read_back(path, [row, row._mapping, ambiguous]) == [named, named, [1, 2]]
