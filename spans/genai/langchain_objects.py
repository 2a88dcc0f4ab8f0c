"""LangChain's serialised objects inside any value, as the log has them."""

import re
from typing import Any

from tracetui.spans.genai.coerce import as_object, filled, from_repr
from tracetui.spans.genai.messages import langchain_message, messages_of

_SEND = re.compile(r"Send\(node='([^']+)', arg=(.*)\)", re.DOTALL)
_COMMAND = {"graph", "update", "resume", "goto"}


def plain(value: Any) -> Any:
    """`value` with its messages, documents, sends and commands in their plain forms."""
    if type(value) is list:
        return [plain(item) for item in value]
    if type(value) is str and value.startswith("Send(") and (send := _SEND.fullmatch(value)):
        return {"send": send[1], "arg": from_repr(send[2])}
    if type(value) is not dict:
        return value
    if "type" in value:
        found = langchain_message(value) and messages_of(value)
        if found and len(found) == 1:
            return found[0]
        if value["type"] == "Document" and "page_content" in value:
            return {"page_content": "", "metadata": {}} | filled(value | {"type": None})
        if value["type"] == "constructor" and "page_content" in as_object(value.get("kwargs")):
            return plain(as_object(value["kwargs"]) | {"type": "Document"})
    elif "node" in value:
        match value:
            case {"lg_name": "Send", "node": node, "args": arg}:
                return {"send": node, "arg": plain(arg)}
            case {"node": node, "arg": arg, **rest} if not filled(rest):
                return {"send": node, "arg": plain(arg)}
    elif value.keys() == _COMMAND:
        value = filled(value)
    return {key: plain(item) for key, item in value.items()}
