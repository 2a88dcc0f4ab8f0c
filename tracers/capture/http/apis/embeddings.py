"""Where the APIs for embeddings have their texts, their vectors and their token counts."""

from typing import Any

from tracetui.spans.genai.coerce import Object, first, objects
from tracetui.spans.genai.messages import text_of
from tracetui.spans.genai.replies import read_outcome
from tracetui.spans.genai.types import Outcome


def texts_in(prompt: Any) -> list[Any]:
    """What is to be embedded, an item for each vector."""
    is_one = type(prompt) is not list or (prompt and type(prompt[0]) is int)
    return list(map(_text, [prompt] if is_one else prompt))


def _text(item: Any) -> Any:
    match item:
        case [int(), *_]:  # no mask can read them, and anyone can decode them
            return f"[{len(item)} token ids]"
        case {"content": content}:
            return _text(content)
        case {"parts": list(parts)}:
            return text_of(parts) or parts
    return item


def read_embeddings(document: Object) -> tuple[Outcome, Object]:
    """What a reply says besides its vectors, and how many of those it has."""
    vectors = first(document, "data", "embeddings", "predictions") or ()
    counted = document.get("prompt_eval_count") or sum(map(_tokens_on_vertex, objects(vectors)))
    outcome = read_outcome({"usage": {"input": counted}} | document if counted else document)
    return outcome, {"vectors": len(vectors) or int("embedding" in document)}


def _tokens_on_vertex(prediction: Object) -> int:
    match prediction:
        case {"embeddings": {"statistics": {"token_count": int() | float() as count}}}:
            return int(count)
    return 0
