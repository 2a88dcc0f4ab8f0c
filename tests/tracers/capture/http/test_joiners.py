"""A stream joins into the document that its API gives unstreamed, wherever its chunks end."""

import json

import pytest

from tests.support import providers_replies as replies
from tests.support.sdk_mock import server_sent
from tracetui.tracers.capture.http.apis import endpoints_at
from tracetui.tracers.capture.http.events import EventSplitter


def joined(path, data, size=1):
    joiner = endpoints_at(path)[0].api.joiner()
    splitter = EventSplitter(joiner.IS_JSON_LINES)
    for at in range(0, len(data), size):
        joiner.add_all(splitter.split(data[at : at + size], is_last=False))
    joiner.add_all(splitter.split(b"", is_last=True))
    return joiner.document()


def as_events(events):
    return b": ping\n\n" + b"".join(map(server_sent, events))


@pytest.mark.parametrize("size", [1, 7, 10_000])
@pytest.mark.parametrize(
    ("path", "data", "whole"),
    [
        ("/v1/responses", as_events(replies.RESPONSES_STREAM), replies.RESPONSES),
        ("/v1/messages", as_events(replies.CLAUDE_STREAM), replies.CLAUDE),
        ("/models/m:streamGenerateContent", as_events(replies.GEMINI_STREAM), replies.GEMINI),
        ("/api/chat", "\n".join(map(json.dumps, replies.OLLAMA_STREAM)).encode(), replies.OLLAMA),
    ],
    ids=["responses", "anthropic", "gemini", "ollama"],
)
def test_nothing_is_lost(path, data, whole, size):
    assert joined(path, data, size) == whole


def chat_choices(*pieces):
    return joined("/chat/completions", as_events({"choices": [each]} for each in pieces))["choices"]


def test_each_choice_keeps_its_own_text_and_logprobs():
    choices = chat_choices(
        *(
            {"index": index, "delta": {"content": text}, "logprobs": {"content": [{"token": text}]}}
            for index, text in ((1, "b"), (0, "a"), (1, "é"))
        )
    )
    assert [choice["message"]["content"] for choice in choices] == ["a", "bé"]
    assert choices[1]["logprobs"] == {"content": [{"token": "b"}, {"token": "é"}]}


@pytest.mark.parametrize("indexes", [(0, 1), (0, 0), (None, None)])
def test_tool_calls_keep_apart_however_a_host_numbers_them(indexes):
    pieces = [
        {"delta": {"tool_calls": [{"index": index} | call]}}
        for index, name in zip(indexes, "ab", strict=True)
        for call in (
            {"id": name, "function": {"name": name, "arguments": "{"}},
            {"function": {"arguments": "}"}},
        )
    ]
    calls = [{"id": name, "function": {"name": name, "arguments": "{}"}} for name in "ab"]
    assert chat_choices(*pieces)[0]["message"]["tool_calls"] == calls


def test_blocks_of_thought_may_be_followed_by_plain_text():
    def thought(text):
        return [{"type": "thinking", "thinking": [{"type": "text", "text": text}]}]

    contents = ("", thought("Hm"), thought("m."), "Sun", "ny.")
    (choice,) = chat_choices(*({"delta": {"content": content}} for content in contents))
    assert choice["message"]["content"] == [*thought("Hmm."), {"type": "text", "text": "Sunny."}]


@pytest.mark.parametrize("size", [1, 90, 10_000])
def test_like_events_are_joined_around_one_that_differs(size):
    deltas = [{"content": "a"}, {"content": "b"}, *[{"content": "c", "reasoning": "Hm"}] * 2]
    events = [{"choices": [{"delta": delta}]} for delta in [*deltas, *deltas[:2]]]
    data = b"".join(map(server_sent, [*events, "[DONE]"])).replace(b"\r", b"")
    (choice,) = joined("/chat/completions", data, size)["choices"]
    assert choice["message"] == {"role": "assistant", "content": "abccab", "reasoning": "HmHm"}
