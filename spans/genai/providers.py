"""Who serves a call, where the client that made it speaks to many hosts."""

from functools import lru_cache
from urllib.parse import urlsplit

_DOMAINS = {
    "anthropic.com": "anthropic",
    "azure.com": "azure",
    "baseten.co": "baseten",
    "cerebras.ai": "cerebras",
    "deepseek.com": "deepseek",
    "fireworks.ai": "fireworks",
    "googleapis.com": "google",
    "groq.com": "groq",
    "mistral.ai": "mistral",
    "moonshot.ai": "moonshotai",
    "novita.ai": "novita",
    "openrouter.ai": "openrouter",
    "perplexity.ai": "perplexity",
    "together.ai": "together",
    "together.xyz": "together",
    "x.ai": "xai",
    "z.ai": "zai",
}
_OLLAMA_PORT = ":11434"


@lru_cache(maxsize=64)
def provider_at(url: str) -> str | None:
    """The provider whose API has this base URL, if it is a well-known one."""
    address = urlsplit(url)
    if address.netloc.endswith(_OLLAMA_PORT):
        return "ollama"
    labels = (address.hostname or "").split(".")
    return "aws" if labels[0].startswith("bedrock-") else _DOMAINS.get(".".join(labels[-2:]))
