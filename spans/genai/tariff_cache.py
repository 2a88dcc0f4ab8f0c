"""Tariffs kept on disk, since loading the price list takes longer than most commands do."""

import os
from contextlib import suppress
from functools import cache
from importlib.util import find_spec

import msgspec

from tracetui.spans.genai.tariff import Tariff
from tracetui.spans.model.system import user_folder

_MOST_ENTRIES = 200


def cached_tariff(names: list[str], provider: str | None, tier: str | None) -> Tariff | None:
    """As `price_list.find_tariff`. A cache that cannot be read or written only costs time."""
    key, entries = ascii((_version(), names, provider, tier)), _entries()
    with suppress(KeyError, msgspec.DecodeError):
        return msgspec.json.decode(entries[key], type=Tariff | None)
    from tracetui.spans.genai.price_list import find_tariff  # slow to import

    tariff = find_tariff(names, provider, tier)
    if len(entries) < 2 * _MOST_ENTRIES:  # or a log of countless names would write for each
        entries[key] = msgspec.Raw(msgspec.json.encode(tariff))
        with suppress(OSError):  # a reader takes a file that is half written for none
            os.makedirs(os.path.dirname(_path()), mode=0o700, exist_ok=True)
            with open(_path(), "wb") as file:
                file.write(msgspec.json.encode(dict([*entries.items()][-_MOST_ENTRIES:])))
    return tariff


@cache
def _entries() -> dict[str, msgspec.Raw]:
    try:
        with open(_path(), "rb") as file:
            return msgspec.json.decode(file.read(), type=dict[str, msgspec.Raw])
    except (OSError, ValueError):
        return {}


def _path() -> str:
    """Not a `Path`, whose module takes longer to import than a small log does to read."""
    return os.path.join(user_folder("XDG_CACHE_HOME", "~/.cache"), "prices.json")


@cache
def _version() -> list[tuple[int, int]]:
    """Changes when genai-prices or the code that reads it is installed anew."""
    specs = map(find_spec, ("genai_prices", "tracetui.spans.genai.price_list"))
    files = [os.stat(spec.origin) for spec in specs if spec and spec.origin]
    return [(file.st_ino, file.st_mtime_ns) for file in files]
