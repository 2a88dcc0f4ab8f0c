"""Work that a step hands to a plain thread stays under that step."""

import asyncio
import contextvars
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.language_models import FakeListChatModel
from support.tracing import graph_of, only_run, outline

from tracetui import Tracer, load, traced

model = FakeListChatModel(responses=["Fine."])


@traced
def review(part):
    return model.invoke(part)


def in_a_pool(state):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(review, "ab"))


def in_threads(state):
    class Reviewer(threading.Thread):
        def run(self):
            review("a")

    for thread in (Reviewer(), threading.Thread(target=review, args=["b"])):
        thread.start()
        thread.join()
        assert "run" not in vars(thread)


async def in_the_loops_executor(state):
    loop = asyncio.get_running_loop()
    await asyncio.gather(*[loop.run_in_executor(None, review, part) for part in "ab"])


@pytest.mark.parametrize("node", [in_a_pool, in_threads, in_the_loops_executor])
async def test_calls_are_under_their_node_in_every_log(tmp_path, node):
    paths = [tmp_path / f"{number}.jsonl" for number in range(3)]
    await graph_of(node=node).ainvoke({}, {"callbacks": list(map(Tracer, paths))})
    call = ["    function review", "      model FakeListChatModel"]
    for path in paths:
        assert outline(only_run(path)) == ["graph LangGraph", "  node node", *call, *call]


def test_without_capture_they_are_not_followed(path):
    graph_of(node=in_a_pool).invoke({}, {"callbacks": [Tracer(path, capture=False)]})
    assert len(only_run(path).spans) == 2


def test_the_program_sees_neither_its_variables_nor_our_frames_in_the_thread(tracing):
    user, seen = contextvars.ContextVar("user", default="nobody"), []

    def work():
        raise ValueError(user.get())

    def node(state):
        user.set("kim")
        with ThreadPoolExecutor(1) as pool:
            error = pool.submit(work).exception()
        seen.append(
            (str(error), [frame.name for frame in traceback.extract_tb(error.__traceback__)])
        )

    graph_of(node=node).invoke({})
    graph_of(node=node).invoke({}, tracing)
    assert seen[1] == seen[0]
    assert seen[0][0] == "nobody"


def test_a_shared_pool_serves_each_run_and_records_nothing_between_them(path, tracing):
    with ThreadPoolExecutor(1) as pool:
        graph = graph_of(node=lambda state: pool.submit(review, state["value"]).result() and None)
        graph.invoke({"value": "first"}, tracing)
        pool.submit(review, "private").result()
        graph.invoke({"value": "second"}, tracing)
    assert [run.spans[2].input for run in load(path)] == [{"part": "first"}, {"part": "second"}]
    assert "private" not in path.read_text()


def test_what_its_run_withheld_stays_withheld_in_a_thread_that_outlives_it(path):
    has_ended = threading.Event()
    late = threading.Thread(target=lambda: has_ended.wait() and review("private"))
    installed = Tracer(path).install()
    try:
        config = {"callbacks": [Tracer(path, content=False)]}
        graph_of(node=lambda state: late.start()).invoke({}, config)
        has_ended.set()
        late.join()
    finally:
        installed.uninstall()
    assert [run.root.name for run in load(path)] == ["LangGraph", "review"]
    assert "private" not in path.read_text()
