import pytest

from tracetui.spans.genai.conversation import paired, shared_history
from tracetui.spans.genai.messages import read_message


def said(*texts):
    return [{"role": "user", "content": text} for text in texts]


@pytest.mark.parametrize(
    ("now", "before", "shared"),
    [
        ("sabcd", "sab", (0, 3)),
        ("Sabcd", "sab", (1, 3)),  # the system prompt holds the time
        ("scdef", "sabcd", (1, 3)),  # old turns were trimmed
        ("saXcd", "sabc", (0, 2)),  # a message was edited
        ("xyz", "sab", (0, 0)),
    ],
)
def test_the_history_that_the_previous_call_had(now, before, shared):
    assert shared_history(said(*now), said(*before)) == shared


def test_an_id_given_later_does_not_make_a_message_new():
    assert shared_history([said("a")[0] | {"id": "1"}, *said("b")], said("a")) == (0, 1)


@pytest.mark.parametrize(
    "message",
    [
        {
            "role": "assistant",
            "tool_calls": [{"id": "1", "function": {"name": "f", "arguments": 5}}],
        },
        {"type": "ai", "content": [{"type": "tool_use", "id": "1", "name": "f", "input": 5}]},
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "1", "name": "f", "input": 5}],
            "tool_calls": [{"id": "1", "name": "f", "args": 5}],
        },
    ],
)
def test_each_providers_tool_call_is_read_once(message):
    read = read_message(message)
    assert (read.role, read.parts) == ("assistant", [])
    assert [(call.id, call.name, call.args) for call in read.calls] == [("1", "f", 5)]


def test_a_result_that_answers_no_call_stays_in_its_place():
    asks = {"role": "assistant", "tool_calls": [{"id": "1", "name": "f", "args": {}}]}
    results = [{"role": "tool", "tool_call_id": id, "content": id} for id in "12"]
    asking, stray = paired([asks, *results])
    assert asking.calls[0].result.parts == ["1"]
    assert (stray.role, stray.parts) == ("tool", ["2"])
