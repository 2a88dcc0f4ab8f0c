"""A long batch of streamed events joins to the same reply, though its texts are merged first."""

import json

from hypothesis import given
from hypothesis import strategies as st

from tracetui.tracers.capture.http.apis.openai_chat import ChatJoiner
from tracetui.tracers.capture.http.events import EventSplitter

TEXTS = st.text('ab "\\\n}:é', max_size=4)
DELTAS = st.one_of(
    *[TEXTS.map(lambda text: {"content": text})] * 6,
    TEXTS.map(lambda text: {"refusal": text}),
    TEXTS.map(lambda text: {"content": text, "reasoning_content": "hm"}),
)


def joined(batches):
    splitter, joiner = EventSplitter(is_json_lines=False), ChatJoiner()
    for batch in batches:
        joiner.add_all(splitter.split(batch, is_last=False))
    return joiner.document()


@given(st.lists(DELTAS, max_size=4), st.lists(TEXTS, max_size=30), st.lists(DELTAS, max_size=4))
def test_all_at_once_equals_one_by_one(before, texts, after):
    words = [{"content": text} for text in ["word "] * 60 + texts]
    choices = [{"index": 0, "delta": delta} for delta in [*before, *words, *after]]
    events = [json.dumps({"id": "chat-1", "choices": [choice]}) for choice in choices]
    chunks = [f"data: {event}\n\n".encode() for event in events]
    assert joined([b"".join(chunks)]) == joined(chunks)


def test_such_a_batch_is_parsed_as_a_few_events():
    event = b'data: {"id": "chat-1", "choices": [{"index": 0, "delta": {"content": "word "}}]}\n\n'
    assert len(EventSplitter(is_json_lines=False).split(event * 200, is_last=False)) == 3
