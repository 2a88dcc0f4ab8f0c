"""The parser of the tools that a model was offered, in every known shape."""

from typing import Any

from tracetui.spans.genai.coerce import Object, as_object, as_text, filled, take, unwrap
from tracetui.spans.genai.types import ToolSchema

_SCHEMAS = ("parameters", "input_schema", "inputSchema")
_SCHEMAS_OF_GEMINI = ("parameters_json_schema", "parametersJsonSchema")


def read_tools(value: Any) -> list[ToolSchema]:
    """From a list of tools or one tool, as values or as JSON text."""
    match value := unwrap(value):
        case list() | tuple():
            return [tool for item in value for tool in read_tools(item)]
        # The usual form, which a tracer meets for each tool of each call.
        case {
            "function": {
                "name": str(name),
                "description": str(about),
                "parameters": dict(schema),
            } as function
        } if len(function) == 3:
            return [ToolSchema(name, about, schema)]
        case dict():
            return _tools({key: item for key, item in value.items() if item is not None})
    return [ToolSchema(value if isinstance(value, str) else "")] if value else []


def _tools(fields: Object) -> list[ToolSchema]:
    if group := take(fields, "tools"):  # a namespace
        return read_tools(group)
    for holder in ("function", "toolSpec", "custom"):
        if isinstance(fields.get(holder), dict):
            fields |= fields.pop(holder)
    if not fields.keys() & {"name", "type", "description", "parameters"}:
        # Gemini groups functions, and names its own tools by their keys. Bedrock marks its cache.
        group = read_tools(take(fields, "function_declarations", "functionDeclarations"))
        return group + [ToolSchema(name) for name in fields if name != "cachePoint"]
    schema = as_object(take(fields, *_SCHEMAS, *_SCHEMAS_OF_GEMINI))
    if schema.keys() == {"json"}:  # Bedrock's wrapper
        schema = as_object(schema["json"])
    kind = fields.pop("type", None)
    name = as_text(take(fields, "name") or kind) or ""
    return [ToolSchema(name, as_text(take(fields, "description")) or "", schema, filled(fields))]
