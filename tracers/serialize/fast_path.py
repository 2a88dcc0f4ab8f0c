"""Large plain data, such as the rows of a query, checked and encoded in C instead of walked."""

import math
from operator import length_hint
from typing import Any

import orjson

from tracetui.tracers.masking import Masker
from tracetui.tracers.masking.survey import Level, levels_of, texts_to_mask
from tracetui.tracers.serialize.to_json import MAX_ITEMS
from tracetui.tracers.signals import reraise_if_from_signal

_PLAIN = {dict, list, str, int, float, bool, type(None)}
_ITEM_SIZE = 1000  # above this average, the texts are worth sharing one by one


def encode_whole(value: Any, masker: Masker) -> tuple[bytes, int] | None:
    """`value` as JSON, and its size; None if any of it needs masking, escaping or converting."""
    try:
        if (plain := _levels_if_plain(value)) is None:
            return None
        encoded = orjson.dumps(value)
    except (TypeError, RecursionError) as error:
        reraise_if_from_signal(error)
        return None
    levels, size = plain
    is_escaped = b"@" in encoded and b'"@' in encoded
    return None if is_escaped or _may_need_masking(levels, masker) else (encoded, size)


def _may_need_masking(levels: list[Level], masker: Masker) -> bool:
    if not masker.enabled:
        return False
    texts = texts_to_mask(levels)
    return texts is None or masker.may_change("\n".join(texts))


def _levels_if_plain(value: Any) -> tuple[list[Level], int] | None:
    """With its size. A blow-up is seen before the level that it would fill."""
    levels, size, most = [], 0, min(MAX_ITEMS, len(value) * _ITEM_SIZE)
    for level in levels_of(value):
        if not level.kinds <= _PLAIN or (size := size + sum(map(length_hint, level.items))) > most:
            return None
        if not math.isfinite(sum(level.of(float))):
            return None
        levels.append(level)
    return levels, size
