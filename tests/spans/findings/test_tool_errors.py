"""A failed call matters if it stays failed, whether it raised or returned. It is told once."""

import pytest
from langchain_core.runnables import RunnableLambda
from langgraph.graph import MessagesState
from support.agents import ask, asks, chain, findings, found, model, react, trace
from support.logs import span, write

from tracetui.spans import load
from tracetui.spans.analysis.tool_calls.results import is_error_value
from tracetui.spans.findings import check


def reserve(day: str) -> str:
    """Reserve a table."""
    if day == "never":
        raise ValueError("no such day")
    return "yours" if day == "Friday" else "Error: full"


def weather(days: list[str]) -> str:
    """Tell the weather."""
    return "dry"


FRIDAY = ask("reserve", day="Friday")


def run_of(path, *replies):
    return trace(path, react(model(*replies, "That is all."), [reserve, weather]))


@pytest.mark.parametrize(("day", "rule"), [("Monday", "tool-error"), ("never", "error")])
def test_a_failure_is_mended_only_by_a_later_call_of_the_same_tool(path, day, rule):
    failing = ask("reserve", day=day)
    together = asks(("reserve", {"day": day}), ("reserve", {"day": "Friday"}))
    assert found(run_of(path, failing, FRIDAY)) == [f"note {rule} reserve"]
    for replies in [FRIDAY, failing], [failing, ask("weather", days=[])], [together]:
        assert found(run_of(path, *replies)) == [f"warning {rule} reserve"]


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ("requests.HTTPError: 503", True),
        ("An error occurred while saving", True),
        ('{"error": {"code": 401}}', True),
        ({"success": False}, True),
        ({"errors": [{"message": "no"}], "data": None}, True),
        ([{"type": "text", "text": "Error executing tool"}], True),
        ("Error rates are down.", False),
        ({"error": None, "rows": 3}, False),
        ({"error": 0.02, "mean": 4}, False),
        ({"errors": ["a typo"], "file": "a.py"}, False),
    ],
)
def test_what_counts_as_a_returned_error(result, expected):
    assert is_error_value(result) is expected


def test_the_same_failing_call_is_one_finding(path):
    again = [ask("reserve", day="Monday") for _ in range(3)]
    run = run_of(path, *again)
    assert found(run) == ["warning repeated-failure reserve"]
    assert "3 times" in findings(run)[0].message and "Error: full" in findings(run)[0].message
    assert found(run_of(path, *again, FRIDAY)) == ["note repeated-failure reserve"]


@pytest.mark.parametrize("bad", [ask("weather", days="Friday"), ask("wether", days=["Friday"])])
def test_a_bad_call_is_one_finding_and_a_note_once_put_right(path, bad):
    assert found(run_of(path, bad)) == ["warning bad-tool-call Model"]
    assert found(run_of(path, bad, ask("weather", days=["Friday"]))) == ["note bad-tool-call Model"]


def test_an_error_is_still_there_when_the_rule_that_explains_it_is_left_out(path):
    run = run_of(path, ask("weather", days="Friday"))
    assert [finding.rule for finding in check(run, ["error"])] == ["error"]


def test_a_fallback_that_worked(path):
    guess = RunnableLambda(int, name="parse").with_fallbacks([RunnableLambda(len)])
    graph = chain(MessagesState, ("count", lambda state: guess.invoke("seven") and None))
    assert found(trace(path, graph)) == ["note error parse"]


@pytest.mark.parametrize(("question", "level"), [("Why?", "note"), ("Who?", "warning")])
def test_a_failed_model_call_is_mended_by_an_answer_to_the_same_question(path, question, level):
    def call(name, at, text, **fields):
        return span(name, "root", at=at, kind="model", input=[["user", text]], **fields)

    calls = call("big", 0, "Why?", error="overloaded"), call("small", 5, question, output="So.")
    assert found(load(write(path, span("root", took=9), *calls))[0]) == [f"{level} error big"]
