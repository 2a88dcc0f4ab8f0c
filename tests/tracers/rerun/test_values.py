"""Results keep their types, exceptions their classes, and no look-alike is passed on."""

import asyncio
import collections
import dataclasses
import datetime
import decimal
import enum
import pathlib
import threading
import uuid
import zoneinfo

import pytest
from langchain_core.documents import Document
from langchain_core.messages import AIMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import tool
from langgraph.types import Command, Send
from langsmith import traceable
from pydantic import BaseModel, Field, ValidationError

from tracetui import Diverged, Rerun, traced


class Size(enum.IntEnum):
    BIG = 2


class Customer(BaseModel):
    since: datetime.date
    note: str = ""


class Account(BaseModel):
    pin: int = Field(repr=False)


@dataclasses.dataclass(frozen=True, slots=True)
class Order:
    customer: Customer
    sizes: dict


class Declined(Exception):
    def __init__(self, card, *, code):
        super().__init__(f"{card} was declined")
        self.code = code


class Temporary:
    def __init__(self):
        self.name = "file"

    def __del__(self):
        pass


Point = collections.namedtuple("Point", "x y")


def returning(value):
    @traced(kind="tool")
    def fetch():
        if isinstance(value, Exception):
            raise value
        return value

    return fetch


@pytest.mark.parametrize(
    "value",
    [
        {1: (2, 3), None: {4}, "raw": b"\x00\xff", "text": "2020-01-01"},
        Order(Customer(since=datetime.date(2020, 1, 1)), {Size.BIG: Point(1, float("inf"))}),
        [decimal.Decimal("1.10"), uuid.UUID(int=5), pathlib.Path("/a"), 2**70, frozenset("a")],
        datetime.datetime(2020, 1, 1, tzinfo=zoneinfo.ZoneInfo("UTC")),
        datetime.timedelta(days=-2, microseconds=5),
        [collections.defaultdict(list, a=[1]), collections.deque([1], 3), collections.Counter("a")],
        [Document("page", metadata={"rank": (1,)}), Document("two", id="d")],
        Command(goto=[Send("a", {"n": 1})], update={"messages": [AIMessage("hi", id="m")]}),
        AIMessage("hi", response_metadata={"model_name": "m"}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_result_keeps_its_types(path, record, value):
    record(returning(value))
    with Rerun(path):
        assert repr(returning(None)()) == repr(value)


@pytest.mark.parametrize(("kind", "text"), [("PosixPath", "a/b"), ("WindowsPath", r"a\\b")])
def test_a_path_that_another_system_recorded_is_this_ones(path, record, kind, text):
    record(returning(pathlib.PurePosixPath("here")))
    path.write_text(path.read_text().replace("PurePosixPath", kind).replace('"here"', f'"{text}"'))
    with Rerun(path):
        assert returning(None)() == pathlib.Path("a", "b")


@pytest.mark.parametrize(
    "value", [threading.Lock(), Account(pin=1), iter([1]), Temporary(), {(1, 2): 3}], ids=type
)
def test_a_result_that_a_log_cannot_hold_stops_it(path, record, value):
    record(returning(value))
    with pytest.raises(Diverged, match=r"cannot hold. Add --live fetch"), Rerun(path):
        returning(None)()


@pytest.mark.parametrize("name", ["subprocess/Popen", "os/system", "this/Zen", "Temporary"])
def test_a_log_cannot_choose_what_runs(path, record, name):
    record(returning(Point(1, 2)))
    name = name if "/" in name else f"{__name__}/{name}"
    path.write_text(path.read_text().replace(f"{Point.__module__}/Point", name))
    with pytest.raises(Diverged, match="cannot hold"), Rerun(path):
        returning(None)()


def raised_by(function, *arguments):
    try:
        function(*arguments)
    except Exception as error:
        return error


def refused():
    return raised_by(lambda: Customer(since="never"))


@pytest.mark.parametrize(
    "error", [Declined("visa", code=51), FileNotFoundError(2, "Gone", "a"), KeyError(1), refused()]
)
def test_an_exception_is_raised_again_as_its_own_class(path, record, error):
    record(lambda: raised_by(returning(error)))
    with Rerun(path), pytest.raises(type(error)) as raised:
        returning(None)()
    assert (str(raised.value), vars(raised.value)) == (str(error), vars(error))


def test_arguments_that_were_refused_are_no_answer_once_the_schema_takes_them(path, record):
    def pay(kind):
        def pay(amount: kind) -> str:
            """Pay."""

        assert type(raised_by(tool(pay).invoke, {"amount": "lots"})) is ValidationError

    record(lambda: pay(int))
    with Rerun(path):
        pay(int)
    with pytest.raises(Diverged, match="would run now"), Rerun(path):
        pay(str)


def test_retrievers_and_traceable_functions_are_answered(path, record, effects):
    class Index(BaseRetriever):
        def _get_relevant_documents(self, query, *, run_manager, k=1):
            effects.append(query)
            return [Document(query)] * k

    @traceable(run_type="tool")
    async def look(item):
        effects.append(item)
        return (item,)

    def run(k):
        return Index().invoke("bees", k=k), asyncio.run(look("pot"))

    recorded = record(lambda: run(2))
    with Rerun(path):
        assert run(2) == recorded
    with pytest.raises(Diverged, match="the parameter k"), Rerun(path):
        run(3)
    assert effects == []


def test_a_call_that_was_cancelled_waits_to_be_cancelled_again(path, record, effects):
    @traced(kind="tool")
    async def slow():
        effects.append("slow")
        await asyncio.sleep(60)

    def run():
        assert type(raised_by(asyncio.run, asyncio.wait_for(slow(), 0.05))) is TimeoutError

    record(run)
    with Rerun(path):
        run()
    assert effects == []
