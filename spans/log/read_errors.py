"""What could not be read, in words for the user: single lines, and whole files."""

from msgspec import Struct

from tracetui.spans.log.containers import BINARY
from tracetui.spans.log.index import Index


class BadLine(Struct, frozen=True):
    """A line that was skipped. `number` is None until the lines before it have been read."""

    file: str
    number: int | None
    reason: str
    text: str


class Problem(Struct, frozen=True):
    text: str
    fatal: bool = False
    """Whether a file that the user named gave nothing."""
    is_gap: bool = False
    """Whether only a part of a trace was read."""


def bad_line_count(index: Index) -> int:
    return sum(
        count for number, count in index.shard.fault_counts.items() if _counts(index, number)
    )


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
    return index.sources[number].named or index.shard.record_counts[number] > 0


def file_problems(index: Index) -> list[Problem]:
    faults = sorted(index.shard.faults, reverse=True)
    first_reasons = {index.number_at(fault.address): fault.reason for fault in faults}
    problems = []
    for number, source in enumerate(index.sources):
        if text := _problem_of(index, number, first_reasons.get(number)):
            has_records = index.shard.record_counts[number] > 0
            is_cut_short = has_records and not source.missing
            problems.append(Problem(text, source.named and not has_records, is_cut_short))
    return problems + [Problem(text, is_gap=True) for text in _missing_pages(index)]


def _missing_pages(index: Index) -> list[str]:
    pages = index.shard.pages.union(*[source.pages for source in index.sources])
    if not pages or not index.complete:
        return []
    from tracetui.spans.importers.pages import missing_pages

    return missing_pages(pages)


def _problem_of(index: Index, number: int, first_reason: str | None) -> str | None:
    source, records = index.sources[number], index.shard.record_counts[number]
    if source.missing:
        return f"{source.name} {'was deleted' if source.end else 'does not exist'}"
    if source.problem == BINARY:
        return _no_trace(source.name, BINARY)
    if source.problem:
        return f"cannot read {'all of ' if records else ''}{source.name}: {source.problem}"
    if index.shard.fault_counts[number] and not records and index.complete:
        return _no_trace(source.name, first_reason)
    return None


def _no_trace(name: str, reason: str | None) -> str:
    from tracetui.spans.importers import NAMES

    why = f" ({reason})" if reason else ""
    return f"{name} is not a trace{why}; formats read: {', '.join(['tracetui', *NAMES])}"
