"""What `tracetui export` adds to OpenInference's attributes, so that a span comes back the same."""

from tracetui.spans.formats.draft import Draft
from tracetui.spans.formats.loose import Object, as_object
from tracetui.spans.jsontext import loads
from tracetui.spans.mend import mend

SPAN = "tracetui.span"
"""The one-line span as JSON, less its input and output, which are in OpenInference's attributes."""


def read(draft: Draft, attributes: Object) -> bool:
    """False if a backend has cut or changed the attributes, which are then read as anyone's."""
    line = dict(as_object(attributes[SPAN]))
    try:
        for side in ("input", "output"):
            if (value := attributes.get(f"{side}.value")) is not None:
                is_json = attributes.get(f"{side}.mime_type") == "application/json"
                line[side] = loads(value.encode()) if is_json and isinstance(value, str) else value
        draft.exact = mend(line)
    except ValueError:
        return False
    return True
