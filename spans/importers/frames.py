"""A pandas frame that was saved by `to_json`."""

from tracetui.spans.genai.coerce import Object, as_object, objects


def rows_of(document: Object, column: str) -> list[Object]:
    """The rows of a frame that has `column`, in any layout that is one object; else none."""
    match document:
        case {"columns": list(names), "data": list(rows)} if column in names:
            return [
                dict(zip(map(str, names), row, strict=False)) for row in rows if type(row) is list
            ]
        case {"schema": {"fields": _}, "data": rows}:
            return [row for row in objects(rows) if column in row]
    if isinstance(cells := document.get(column), dict):  # the default
        return [{key: as_object(each).get(at) for key, each in document.items()} for at in cells]
    is_by_index = bool(document) and all(map(str.isdecimal, document))
    return [row for row in objects(list(document.values())) if column in row] if is_by_index else []
