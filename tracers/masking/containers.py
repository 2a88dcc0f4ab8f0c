"""The parts of a list or an object that a text puts after a secret's name.

They are judged as `structure` judges the parts of a value.
"""

import re

from tracetui.tracers.masking.lazy_pattern import lazy_pattern
from tracetui.tracers.masking.looks import Test, is_authorization, is_given, is_unusual
from tracetui.tracers.masking.names import inner_test
from tracetui.tracers.masking.stretch import QUOTE, Candidate, Stretch
from tracetui.tracers.masking.structure import is_login

_LONGEST = 4000
_OPENING = lazy_pattern(rf"[\[{{(](?:(?:\s|\\n)*+(?:{QUOTE}|[\[{{]|\w+:[ ]|\\*\Z))")
_PART = lazy_pattern(
    rf"""(?P<open>[\[{{(]) | (?P<close>[\]}})])
      | (?:(?:{QUOTE})?(?<!\w)(?P<key>[\w.-]{{1,60}}+)(?:{QUOTE})?[ ]?[:=][ ]?)?
        (?P<quote>{QUOTE})(?P<value>(?:(?!(?P=quote))(?:\\.|.))*+)(?P=quote)(?![ ]?:)
      | (?P<name_quote>{QUOTE})[\w.-]*+(?P=name_quote)""",
    re.VERBOSE,
)
_LINE_END = lazy_pattern(r"(?:[|>]-?)?\r?(?=\n)")
_LINE = lazy_pattern(
    r"""\n(?P<indent>[ ]*+(?:-[ ])?)(?:(?P<key>[\w.-]+):(?:[ ]+|$))?["']?(?P<value>.*?)["']?\r?$""",
    re.MULTILINE,
)


def bracket_candidate(text: str, start: int, test: Test) -> Candidate | None:
    """For JSON or code, if a bracket opens at `start`."""
    if not _OPENING.match(text, start):
        return None
    parts, depth, reach = [], 0, min(len(text), start + _LONGEST)
    for part in _PART.finditer(text, start, reach):
        depth += bool(part["open"]) - bool(part["close"])
        if not depth:
            reach = part.start()
            break
        if part["quote"]:
            parts.append(part)
    is_list = not any(part["key"] for part in parts)
    if test is is_authorization and is_list and is_login([part["value"] for part in parts]):
        return Candidate(start, reach, [parts[1].span("value")] * is_given(parts[1]["value"]))
    return Candidate(start, reach, _secrets(parts, test))


def block_candidate(text: str, start: int, indent: int, test: Test) -> Candidate | None:
    """For YAML, if the line ends at `start`: the lines that are indented by more than `indent`."""
    if not (line_end := _LINE_END.match(text, start)):
        return None
    lines: list[re.Match[str]] = []
    reach, limit = line_end.end(), start + _LONGEST
    while (line := _LINE.match(text, reach)) and reach < limit:
        is_unfinished = line.end() == len(text) and line[0].strip() in ("", "-")
        is_value = not lines and not line["key"] and " " not in line["value"]  # of a form's label
        if len(line["indent"]) <= indent and not (is_unfinished or is_value):
            break
        lines.append(line)
        reach = line.end()
    is_block = lines and len(lines[0]["indent"]) > indent
    return Candidate(start, reach, _secrets(lines, test if is_block else is_unusual))


def _secrets(parts: list[re.Match[str]], outer: Test) -> list[Stretch]:
    tests = (inner_test(outer, part["key"] or "") for part in parts)
    return [
        part.span("value")
        for part, test in zip(parts, tests, strict=True)
        if test and test(part["value"])
    ]
