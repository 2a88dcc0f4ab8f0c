"""A value, a span or a run as a file's content, for the clipboard, an editor or the disk."""

import itertools
import mimetypes
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tracetui.spans.genai.media import Binary
from tracetui.spans.model.json_codec import dumps
from tracetui.spans.model.serialize import as_line
from tracetui.spans.model.span import Span
from tracetui.tracers.system import create
from tracetui.tui.detail.lazy_json import as_text


def span_lines(spans: Iterable[Span]) -> Iterator[bytes]:
    """The spans as the lines of a log."""
    return (dumps(as_line(span)) + b"\n" for span in spans)


def value_file(value: Any) -> tuple[bytes, str]:
    """The content and the suffix of a file that holds `value`."""
    if isinstance(value, Binary):
        try:
            return value.decode(), mimetypes.guess_extension(value.media_type) or ".bin"
        except ValueError:
            value = value.text
    suffix = ".txt" if isinstance(value, str) else ".json"
    return as_text(value).encode(errors="backslashreplace"), suffix


def save_new(folder: Path, name: str, suffix: str, content: Iterable[bytes]) -> Path:
    """Write a file that only its owner can read, and never over another. `name` may be any text."""
    stem = re.sub(r"\W+", "-", name[:60]).strip("-") or "value"
    for number in itertools.count(1):
        path = folder / (f"{stem}{suffix}" if number == 1 else f"{stem}-{number}{suffix}")
        try:
            descriptor = create(str(path))
        except FileExistsError:
            continue
        break
    with open(descriptor, "wb") as file:
        file.writelines(content)
    return path
