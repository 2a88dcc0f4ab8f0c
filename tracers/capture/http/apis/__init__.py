"""The APIs of models that are read, each known by the end of its path and the shape of its body."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from tracetui.spans.genai.coerce import Object
from tracetui.tracers.capture.http.apis.anthropic_messages import MessagesJoiner
from tracetui.tracers.capture.http.apis.gemini import GeminiJoiner
from tracetui.tracers.capture.http.apis.joiner import Joiner
from tracetui.tracers.capture.http.apis.ollama import OllamaJoiner
from tracetui.tracers.capture.http.apis.openai_chat import ChatJoiner
from tracetui.tracers.capture.http.apis.openai_responses import ResponsesJoiner


class Api(NamedTuple):
    name: str
    """That of its spans."""
    provider: str
    """Whose it is taken for at a host that is not known."""
    path: str
    """A pattern of the path's end. A group in it is the model, if the body names none."""
    prompt: str
    """The field of the body that has the prompt."""
    needs: tuple[str, ...] = ()
    """Other fields that the body must have."""
    joiner: type[Joiner] | None = None
    """None for embeddings."""

    @property
    def kind(self) -> str:
        return "model" if self.joiner else "embedding"


class Endpoint(NamedTuple):
    api: Api
    model: str | None

    def takes(self, body: Any) -> bool:
        """Other services have paths such as `/messages` too."""
        if type(body) is not dict or not (self.model or _names_a_model(body)):
            return False
        is_only_queued = body.get("background") and not body.get("stream")
        has_fields = self.api.prompt in body and all(map(body.__contains__, self.api.needs))
        return has_fields and not is_only_queued


def _names_a_model(body: Object) -> bool:
    """A stored prompt or an agent has a model of its own."""
    stored = (body.get(key) for key in ("prompt", "agent", "agent_reference"))
    return type(body.get("model")) is str or any(type(each) is dict for each in stored)


_AZURE = r"(?:/deployments/([^/]+))?"
_GOOGLE = r"/(?:models|tunedModels|endpoints)/([^/:]+):"
_CLAUDE = r"/messages|/anthropic/models/([^/:]+):(?:streamR|r)awPredict|/model/(.*claude.*)/invoke"
_GEMINI = _GOOGLE + "(?:streamG|g)enerateContent"
_APIS = (
    Api("chat.completions", "openai", _AZURE + "/chat/completions", "messages", (), ChatJoiner),
    Api("responses", "openai", "/responses", "input", (), ResponsesJoiner),
    Api("responses", "openai", "/responses", "prompt", (), ResponsesJoiner),
    Api("messages", "anthropic", _CLAUDE, "messages", ("max_tokens",), MessagesJoiner),
    Api("generate_content", "google", _GEMINI, "contents", (), GeminiJoiner),
    Api("chat", "ollama", "/api/chat", "messages", (), OllamaJoiner),
    Api("generate", "ollama", "/api/generate", "prompt", (), OllamaJoiner),
    Api("embeddings", "openai", _AZURE + "/embeddings", "input"),
    Api("embed_content", "google", _GOOGLE + "embedContent", "content"),
    Api("embed_content", "google", _GOOGLE + "batchEmbedContents", "requests"),
    Api("embed_content", "google", r"/models/([^/:]*embedding[^/:]*):predict", "instances"),
    Api("embed", "ollama", "/api/embed", "input"),
    Api("embed", "ollama", "/api/embeddings", "prompt"),
)
_PATTERNS = [(re.compile(f"(?:{api.path})/?$"), api) for api in _APIS]


@lru_cache(maxsize=256)
def endpoints_at(path: str) -> tuple[Endpoint, ...]:
    """Those that a POST to this path may be for."""
    matches = ((pattern.search(path), api) for pattern, api in _PATTERNS)
    return tuple(
        Endpoint(api, next(filter(None, match.groups()), None)) for match, api in matches if match
    )
