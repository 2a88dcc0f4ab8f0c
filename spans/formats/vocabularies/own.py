"""What `tracetui export` adds to OpenInference's attributes, so that a span comes back the same."""

import contextlib

from tracetui.spans.formats.draft import Draft
from tracetui.spans.formats.loose import Object, as_object
from tracetui.spans.jsontext import loads
from tracetui.spans.log.mend import mend

SPAN = "tracetui.span"
"""The one-line span as JSON, less its input and output, which are in OpenInference's attributes."""


def read(draft: Draft, attributes: Object) -> bool:
    """False if a backend has cut the attribute short. The others are then read as anyone's."""
    line = dict(as_object(attributes[SPAN]))
    for side in ("input", "output"):
        if (value := attributes.get(f"{side}.value")) is not None:
            line[side] = value
            if attributes.get(f"{side}.mime_type") == "application/json" and isinstance(value, str):
                with contextlib.suppress(ValueError):
                    line[side] = loads(value.encode())
    with contextlib.suppress(ValueError):
        draft.exact = mend(line)
    return draft.exact is not None
