"""Images and other binary data in a value: `data:` URLs, and providers' blocks of base64."""

import base64
import re
from typing import Any

from msgspec import Struct

_DATA_URL = re.compile(r"data:([\w.+-]{1,60}/[\w.+-]{1,100})?(?:;[\w.=-]{1,40}){0,3};base64,")


class Binary(Struct, frozen=True):
    media_type: str
    text: str
    start: int = 0
    """Where the base64 begins in `text`."""

    @property
    def size(self) -> int:
        return (len(self.text) - self.start) * 3 // 4 - self.text[-2:].count("=")

    def decode(self) -> bytes:
        """Raises `ValueError` if the data was cut or is not base64."""
        return base64.b64decode(self.text[self.start :])


def binary_in(value: Any) -> Binary | None:
    """The data that `value` stands for, if that is all it is."""
    match value:
        case str() if url := _DATA_URL.match(value):
            return Binary(url[1] or "binary data", value, url.end())
        case {"type": _, "image_url": str(text) | {"url": str(text)}}:
            return binary_in(text)
        case (
            {"base64": str(text), "mime_type": str(media_type)}
            | {"type": _, "data": str(text), "mime_type": str(media_type)}
            | {"type": "image" | "audio", "data": str(text), "mimeType": str(media_type)}
            | {"source": {"type": "base64", "data": str(text), "media_type": str(media_type)}}
            | {"inline_data": {"data": str(text), "mime_type": str(media_type)}}
            | {"type": "blob", "content": str(text), "mime_type": str(media_type)}
            | {"input_audio": {"data": str(text), "format": str(media_type)}}
        ) if not media_type.startswith("text/"):
            return binary_in(text) or Binary(media_type[:80], text)
    return None
