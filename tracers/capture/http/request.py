"""A request as it is about to be sent, whichever library sends it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

_UPLOAD = re.compile(r"/(?:v1/traces(?:/ingest)?|api/public/ingestion)$")
_LANGSMITH_UPLOAD = re.compile(r"/(?:info|runs(?:/multipart|/batch|/[0-9a-f-]{36})?)$")
_LONG_WORD = re.compile(r"[\w-]{20,}", re.ASCII)
_RANDOM = re.compile(
    r"^[0-9a-f]{32}$|(?<![^_-])(?=[^_-]*[a-z])(?=[^_-]*[A-Z])(?=[^_-]*[0-9])[^_-]{12}"
)


class Request(NamedTuple):
    """Only `method`, `host` and `path` may be recorded."""

    method: str
    host: str
    """With its port, and without a login."""
    path: str
    """Unescaped, so that masks can read it."""
    url: object
    headers: Mapping[str, str]
    body: bytes | None
    """None for a stream, which only its library may read."""

    @property
    def fingerprint(self) -> int:
        """The same for each attempt."""
        return hash((self.method, str(self.url), self.body))

    @property
    def is_tracing_upload(self) -> bool:
        """Whether it is another tracing library's work, and not the program's."""
        sender = str(self.headers.get("user-agent", ""))
        if sender.startswith("langsmith"):
            return bool(_LANGSMITH_UPLOAD.search(self.path))
        is_export = self.method == "POST" and bool(_UPLOAD.search(self.path))
        return is_export or "OTel-OTLP-Exporter" in sender


def span_name(method: str, host: str, path: str, *, content: bool) -> str:
    """A path may tell what was asked for, and what follows a `;` in it is as a query."""
    path = _LONG_WORD.sub(_unless_random, path.partition(";")[0]) if content else ""
    return f"{method} {host}{path}"


def _unless_random(word: re.Match[str]) -> str:
    """The key to a webhook or a shared file is part of its path, with nothing to mark it."""
    return "[token]" if _RANDOM.search(word[0]) else word[0]
