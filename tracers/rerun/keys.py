"""Stand-ins for missing API keys, so that a client that will send nothing can be made.

They are set only during a constructor: one that stayed would hide the key in a `.env` file.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from tracetui.tracers.capture.patching import patch
from tracetui.tracers.import_hooks import when_imported

_STAND_IN = "no-key-in-a-rerun"
# The first of each is set, unless one of them is.
_VARIABLES = (
    ("OPENAI_API_KEY",),
    ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN", "OPENAI_API_KEY"),
    ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    ("GOOGLE_API_KEY", "GEMINI_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_PROJECT"),
    *((f"{name}_API_KEY",) for name in ("COHERE", "DEEPSEEK", "FIREWORKS", "GROQ", "MISTRAL")),
    *((f"{name}_API_KEY",) for name in ("OPENROUTER", "TOGETHER", "XAI")),
)
_CONSTRUCTORS = {
    "langchain_core.language_models.base": ("BaseLanguageModel",),
    "langchain_openai.embeddings.base": ("OpenAIEmbeddings",),
    "langchain_google_genai.embeddings": ("GoogleGenerativeAIEmbeddings",),
    "openai._client": ("OpenAI", "AsyncOpenAI"),
    "openai.lib.azure": ("AzureOpenAI", "AsyncAzureOpenAI"),
    "anthropic._client": ("Anthropic", "AsyncAnthropic"),
    "google.genai.client": ("Client",),
    "groq._client": ("Groq", "AsyncGroq"),
    "pydantic_ai.providers.openai": ("OpenAIProvider",),
    "pydantic_ai.providers.anthropic": ("AnthropicProvider",),
    "pydantic_ai.providers.google": ("GoogleProvider",),
}
_lock = threading.RLock()
_wanted = 0
_is_hooked = False


@contextmanager
def standing_in() -> Iterator[None]:
    """Within it, the known clients can be made with no key."""
    global _wanted, _is_hooked
    if not _is_hooked:
        _is_hooked = True
        for module, names in _CONSTRUCTORS.items():
            when_imported(module, partial(_hook, names))
    _wanted += 1
    try:
        yield
    finally:
        _wanted -= 1


def _hook(names: tuple[str, ...], module: Any) -> None:
    for name in names:
        if hasattr(module, name):
            patch(getattr(module, name), "__init__", _constructing)


def _constructing(construct: Callable[..., None]) -> Any:
    def wrapper(self: Any, /, *args: Any, **kwargs: Any) -> None:
        if not _wanted:
            return construct(self, *args, **kwargs)
        with _lock:
            missing = [names[0] for names in _VARIABLES if not any(map(os.environ.get, names))]
            before = {name: os.environ[name] for name in missing if name in os.environ}
            os.environ.update(dict.fromkeys(missing, _STAND_IN))
            try:
                return construct(self, *args, **kwargs)
            finally:
                for name in missing:
                    os.environ.pop(name, None)
                os.environ.update(before)

    return wrapper
