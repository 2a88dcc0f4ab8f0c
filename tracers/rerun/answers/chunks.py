"""An answer as LangChain's stream. The log has joined the tokens, so the text is cut afresh."""

import json
import sys
from collections.abc import Iterator
from typing import Any

from tracetui.tracers.rerun.answers.answer import Answer

_PIECES, _SHORTEST = 2, 12  # LangChain's work on each piece is most of what a stream costs


def cut(text: str) -> list[str]:
    size = max(_SHORTEST, -(-len(text) // _PIECES))
    return [text[at : at + size] for at in range(0, len(text), size)]


def chunks(answer: Answer) -> Iterator[Any]:
    """The last has the tool calls and the metadata, and all of a content that is in blocks."""
    if answer.value is None:
        yield from (_chunk(None, content=piece) for piece in cut(answer.streamed))
        return
    choice = answer.value.generations[0]
    reply = choice.message
    is_text = type(reply.content) is str
    for piece in cut(reply.content) if is_text else ():
        yield _chunk(None, content=piece, id=reply.id)
    calls = [call | {"args": json.dumps(call["args"])} for call in reply.tool_calls]
    yield _chunk(
        choice.generation_info,
        content="" if is_text else reply.content,
        tool_call_chunks=[
            {"id": call["id"], "name": call["name"], "args": call["args"], "index": index}
            for index, call in enumerate(calls + reply.invalid_tool_calls)
        ],
        chunk_position="last",
        **{name: getattr(reply, name) for name in _WITH_THE_LAST},
    )


def events(answer: Answer) -> Any:
    """For a model that streams protocol events by itself."""
    return sys.modules["langchain_core.language_models.chat_models"].chunks_to_events(
        chunks(answer)
    )


def _chunk(info: Any, **fields: Any) -> Any:
    message = sys.modules["langchain_core.messages"].AIMessageChunk(**fields)
    outputs = sys.modules["langchain_core.outputs"]
    return outputs.ChatGenerationChunk(message=message, generation_info=info)


_WITH_THE_LAST = ("id", "name", "additional_kwargs", "response_metadata", "usage_metadata")
