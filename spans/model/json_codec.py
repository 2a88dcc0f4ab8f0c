"""JSON to values and back, including what the fast codec refuses and Python's `json` writes."""

import json
from typing import Any

import msgspec

_decode = msgspec.json.Decoder().decode
_encode = msgspec.json.Encoder().encode

decode_at = json.JSONDecoder(parse_constant=str, strict=False).raw_decode
"""The value that begins at an index of some text, and the index of its end."""


def loads(text: bytes | msgspec.Raw) -> Any:
    """Decode `text`; NaN and the infinities become strings. Raises `ValueError`."""
    try:
        return _decode(text)
    except ValueError:
        return json.loads(bytes(text).decode(errors="replace"), parse_constant=str, strict=False)


def dumps(value: Any) -> bytes:
    """Encode plain values and structs as one line of strict JSON."""
    try:
        return _encode(value)
    except UnicodeEncodeError:  # half a surrogate pair, which only an escape can spell
        plain = msgspec.to_builtins(value, builtin_types=[msgspec.Raw])
        return json.dumps(plain, separators=(",", ":"), default=loads).encode()


def raw(value: Any) -> msgspec.Raw:
    """`value` as the payload of a record."""
    return msgspec.Raw(dumps(value))
