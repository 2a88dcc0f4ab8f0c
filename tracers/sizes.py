"""A size as people write it."""

import re

_SIZE = re.compile(r"(\d+(?:\.\d+)?) *(?:([kmgt])(i?))?b?", re.IGNORECASE)


def bytes_in(size: int | float | str) -> int:
    """Reads `1000`, `"100MB"`, `"1.5g"` or `"64 MiB"`. Raises `ValueError` for anything else."""
    found = _SIZE.fullmatch(str(size).strip())
    if not found or not float(found[1]):
        raise ValueError(f"{size!r} is not a size; write a number of bytes, or one such as 100MB")
    power = "kmgt".index(found[2].lower()) + 1 if found[2] else 0
    return int(float(found[1]) * (1024 if found[3] else 1000) ** power)
