"""A library that is dropped from `sys.modules` and imported anew is traced again, and once."""

import pytest
from support.tracing import python

from tracetui import load

PROGRAM = """
import sys
from unittest import mock
from tracetui import Tracer

def work():
    import httpx
    from langchain_core.runnables import RunnableLambda

    client = httpx.Client(transport=httpx.MockTransport(lambda _: httpx.Response(200)))
    RunnableLambda(lambda url: client.get(url).status_code, name="fetch").invoke("http://shop.test/")

Tracer(sys.argv[1]).install()
{first}
work()
"""


@pytest.mark.parametrize(
    "first",
    ["with mock.patch.dict(sys.modules): work()", "work(); del sys.modules['httpx']"],
    ids=["all of it", "only its package"],
)
def test_a_library_that_is_imported_twice(path, first):
    assert python(PROGRAM.format(first=first), path).communicate() == ("", "")
    names = [[span.name for span in run.spans] for run in load(path)]
    assert names == [["fetch", "GET shop.test/"]] * 2
