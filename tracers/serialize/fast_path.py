"""Large plain data, such as the rows of a query, checked and encoded in C instead of walked."""

import gc
import math
from operator import length_hint
from typing import Any

import orjson

from tracetui.tracers.masking import Masker
from tracetui.tracers.serialize.to_json import MAX_ITEMS
from tracetui.tracers.signals import reraise_if_from_signal

_PLAIN = {dict, list, str, int, float, bool, type(None)}
_LEVELS = 32
_ITEM_SIZE = 1000  # above this average, the texts are worth sharing one by one


def encode_whole(value: Any, masker: Masker) -> tuple[bytes, int] | None:
    """`value` as JSON, and its size; None if any of it needs masking, escaping or converting."""
    size = _size_if_plain(value)
    if size is None:
        return None
    try:
        encoded = orjson.dumps(value)
    except TypeError as error:
        reraise_if_from_signal(error)
        return None
    text = encoded.decode()
    is_escaped = "@" in text and '"@' in text
    # A secret's name is screened for by the comma after it, which an object's last value lacks.
    is_suspect = masker.may_change(text.replace('"}', '",'))
    return None if is_escaped or is_suspect else (encoded, size)


def _size_if_plain(value: Any) -> int | None:
    level, size, most = [value], 0, min(MAX_ITEMS, len(value) * _ITEM_SIZE)
    for _ in range(_LEVELS):  # a level at a time, so that a cycle or a blow-up is seen in time
        kinds = set(map(type, level))
        if not kinds <= _PLAIN or (size := size + sum(map(length_hint, level))) > most:
            return None
        if float in kinds and not math.isfinite(sum([x for x in level if type(x) is float])):
            return None
        if not (level := gc.get_referents(*level)):
            return size
    return None
