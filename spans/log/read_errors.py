"""What could not be read, in words for the user: single lines, and whole files."""

from msgspec import Struct

from tracetui.spans.log.index import Index
from tracetui.spans.log.index.shard import UnreadLine


class BadLine(Struct, frozen=True):
    """A line that was skipped. `number` is None until the lines before it have been read."""

    file: str
    number: int | None
    reason: str
    text: str


class Problem(Struct, frozen=True):
    """`fatal` if a file that the user named gave nothing."""

    text: str
    fatal: bool


def bad_line_count(index: Index) -> int:
    return sum(share.faults for number, share in index.yields.items() if _counts(index, number))


def bad_lines(index: Index, most: int) -> list[BadLine]:
    faults = sorted(index.shard.faults)
    faults = [fault for fault in faults if _counts(index, index.number_at(fault.address))][:most]
    numbers = index.line_numbers([fault.address for fault in faults])
    return [
        BadLine(index.source_at(fault.address).name, number, fault.reason, fault.text)
        for fault, number in zip(faults, numbers, strict=True)
    ]


def _counts(index: Index, number: int) -> bool:
    """A folder's other files, such as a README, are named once and not line by line."""
    return index.sources[number].named or bool(index.yields[number].records)


def file_problems(index: Index) -> list[Problem]:
    first_faults: dict[int, UnreadLine] = {}
    for fault in sorted(index.shard.faults):
        first_faults.setdefault(index.number_at(fault.address), fault)
    found = []
    for number, source in enumerate(index.sources):
        records, faults = index.yields.get(number, (0, 0))
        if source.missing:
            said = f"{source.name} {'was deleted' if source.end else 'does not exist'}"
        elif source.is_binary:
            said = _no_trace(source.name, source.problem)
        elif source.problem:
            said = f"cannot read {'all of ' if records else ''}{source.name}: {source.problem}"
        elif faults and not records and index.complete:
            first = first_faults.get(number)
            said = _no_trace(source.name, first.reason if first else None)
        else:
            continue
        found.append(Problem(said, fatal=source.named and not records))
    return found


def _no_trace(name: str, reason: str | None) -> str:
    from tracetui.spans.importers import NAMES

    why = f" ({reason})" if reason else ""
    return f"{name} is not a trace{why}; formats read: {', '.join(['tracetui', *NAMES])}"
