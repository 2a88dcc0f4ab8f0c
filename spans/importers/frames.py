"""A pandas frame that was saved by `to_json`."""

from tracetui.spans.genai.coerce import Object, as_object, objects


def rows_of(document: Object, column: str) -> list[Object]:
    """The rows of a frame that has `column`, in any layout that is one object; else none."""
    if isinstance(cells := document.get(column), dict):  # the default, by columns
        return [{key: as_object(each).get(at) for key, each in document.items()} for at in cells]
    return [row for row in _rows(document) if column in row]


def _rows(document: Object) -> list[Object]:
    """In the layouts `split`, `table` and `index`."""
    match document:
        case {"columns": list(names), "data": list(rows)}:
            lists = (row for row in rows if isinstance(row, list))
            return [dict(zip(map(str, names), row, strict=False)) for row in lists]
        case {"schema": {"fields": _}, "data": rows}:
            return objects(rows)
    return objects(list(document.values())) if all(map(str.isdecimal, document)) else []
