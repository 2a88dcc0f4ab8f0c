"""The parser of the tools that a model was offered, in every known shape."""

from typing import Any

from tracetui.spans.genai.coerce import Object, as_object, as_text, filled, take, unwrap
from tracetui.spans.genai.types import ToolSchema

_SCHEMAS = (
    "parameters",
    "input_schema",
    "inputSchema",
    "parameters_json_schema",
    "parametersJsonSchema",
)
_NAMING = frozenset(["name", "type", "description", "parameters"])


def read_tools(value: Any) -> list[ToolSchema]:
    """From a list of tools or one tool, as values or as JSON text."""
    tools = []
    value = unwrap(value)
    for item in value if isinstance(value, list | tuple) else [value]:
        if type(item) is dict and (tool := _usual(item.get("function", item))):
            tools.append(tool)
        elif isinstance(item := unwrap(item), dict):
            tools += _unusual({key: each for key, each in item.items() if each is not None})
        elif item:
            tools.append(ToolSchema(item if isinstance(item, str) else ""))
    return tools


def _usual(fields: Any) -> ToolSchema | None:
    """A short cut for the two forms that a tracer meets for each tool of each call."""
    if type(fields) is not dict or len(fields) != 3:
        return None
    name, description = fields.get("name"), fields.get("description")
    schema = fields.get("parameters") or fields.get("input_schema")
    if type(name) is str and type(description) is str and type(schema) is dict:
        return ToolSchema(name, description, schema)
    return None


def _unusual(fields: Object) -> list[ToolSchema]:
    for holder in ("function", "toolSpec", "custom"):
        if isinstance(fields.get(holder), dict):
            fields |= fields.pop(holder)
    if isinstance(fields.get("tools"), list):  # a namespace
        return read_tools(fields["tools"])
    if _NAMING.isdisjoint(fields):
        # Gemini groups functions, and names its own tools by their keys. Bedrock marks its cache.
        group = read_tools(take(fields, "function_declarations", "functionDeclarations"))
        return group + [ToolSchema(name) for name in fields if name != "cachePoint"]
    return [_tool(fields)]


def _tool(fields: Object) -> ToolSchema:
    schema = as_object(take(fields, *_SCHEMAS))
    if schema.keys() == {"json"}:  # Bedrock's wrapper
        schema = as_object(schema["json"])
    kind = fields.pop("type", None)
    name = as_text(take(fields, "name") or kind) or ""
    return ToolSchema(name, as_text(take(fields, "description")) or "", schema, filled(fields))
