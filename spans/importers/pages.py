"""Replies of APIs that come in pages, and whether the pages at hand are all of them."""

from collections.abc import Iterable

from msgspec import Struct

from tracetui.spans.genai.coerce import Object


class Page(Struct, frozen=True):
    """An API either numbers its pages or items, or gives only a cursor to the next page."""

    tool: str
    is_empty: bool
    unit: str = "page"
    first: int = 0
    """How many units come before it."""
    size: int = 1
    total: int | None = None
    """The units of the whole result. None if the API has cursors."""
    has_next: bool = False


def page_of(document: Object) -> Page | None:
    """None if `document` is no page of an API."""
    match document:
        case {"data": list(items), "meta": {"page": int(number), "totalPages": int(total)}}:
            return Page("Langfuse", not items, first=number - 1, total=total)
        case {"data": list(items), "meta": dict(meta)} if meta.keys() <= {"cursor"}:
            return Page("Langfuse", not items, has_next=bool(meta.get("cursor")))
        case {"runs": list(items), "cursors": dict(cursors)}:
            first = int(bool(cursors.get("prev")))
            return Page("LangSmith", not items, first=first, has_next=bool(cursors.get("next")))
        case {"data": list(items), "next_cursor": cursor}:
            return Page("Phoenix", not items, has_next=bool(cursor))
        case {"traces": list(items), "next_page_token": token}:
            return Page("MLflow", not items, has_next=bool(token))
        case {"data": list(items), "total": int(total), "offset": int(offset)}:
            return Page("Jaeger", not items, "trace", offset, len(items), total)
    return None


def missing_pages(pages: Iterable[Page]) -> list[str]:
    """A note for each API whose pages, taken together, are not its whole result."""
    by_api: dict[tuple[str, bool], list[Page]] = {}
    for page in pages:
        by_api.setdefault((page.tool, page.total is None), []).append(page)
    notes = []
    for (tool, has_cursors), group in sorted(by_api.items()):
        if gap := _gap_in_cursors(group) if has_cursors else _gap_in_numbers(group):
            notes.append(f"the {tool} export is not whole: {gap}; give all its pages together")
    return notes


def _gap_in_cursors(pages: list[Page]) -> str | None:
    if all(page.has_next for page in pages):
        return "the API has a next page"
    if all(page.first for page in pages):
        return "the API has an earlier page"
    return None


def _gap_in_numbers(pages: list[Page]) -> str | None:
    total = max(page.total or 0 for page in pages)
    held = {at for page in pages for at in range(page.first, min(total, page.first + page.size))}
    return f"it has {len(held):,} of {total:,} {pages[0].unit}s" if len(held) < total else None
