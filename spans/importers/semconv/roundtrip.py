"""What `tracetui export` adds to OpenInference's attributes, so that a span comes back the same."""

import contextlib

from tracetui.spans.genai.coerce import Object, as_object
from tracetui.spans.importers.normalize.draft import Draft
from tracetui.spans.importers.normalize.repair import mend
from tracetui.spans.model.json_codec import loads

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
