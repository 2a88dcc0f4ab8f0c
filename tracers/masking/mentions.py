"""Where a text has a secret's name, and what links it to a value."""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass

from tracetui.tracers.masking.lazy_pattern import lazy_pattern
from tracetui.tracers.masking.looks import Test
from tracetui.tracers.masking.names import NAME_PARTS, secret_test
from tracetui.tracers.masking.stretch import QUOTE

_NAME_PARTS = [part.encode() for part in NAME_PARTS]
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_-"
# The rest of a name, and what links it to a value.
_LINK = lazy_pattern(
    rf"""[\w-]{{1,64}}+(?:
        (?P<field>(?:{QUOTE})?,?(?:\s|\\n){{0,40}}+
            (?:{QUOTE})?(?:Parameter)?[Vv]alue(?:{QUOTE})?[ ]?[:=][ ]{{0,8}}+)
      | (?P<assignment>
            (?:{QUOTE})?\]?\*{{0,2}}[ \t]{{0,40}}+
            (?::[ ]?[A-Za-z&][\w.\[\]]{{0,30}}+(?:[ ]\|[ ]None)?[ ]=[ ]|=>|:=|:(?!:|//)|=(?!=)|%3D)
            (?:(?<=":)\s{{0,40}}+|(?:\*\*(?=[ ]))?[ \t]{{0,40}}+)
          | (?<=Auth)(?=\({QUOTE})
        )
      | (?P<pair>{QUOTE},\s{{0,40}}+b?(?={QUOTE}))
      | (?P<element>(?:{QUOTE})?>(?:<!\[CDATA\[)?)
      | (?P<prose>(?:[ ]for[ ][\w.@-]{{1,40}}+)?[ ](?:is:?|was|[|-])[ ](?:\*\*)?)
      | (?P<space>(?i:(?<=sword|hrase|ecret|_pass)|(?<=_key)|(?<=_token)|(?<=api[ ]key))[ ]{{1,4}}+)
    )""",
    re.ASCII | re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Mention:
    """A secret's name in a text."""

    name: str
    test: Test
    before: str
    """The text just before the name."""
    link: re.Match[str]

    @property
    def is_setting(self) -> bool:
        """Whether it is as `env` prints it: `NAME=value`."""
        begins_word = self.before[-1:] not in tuple(";&?(,")
        return self.link["assignment"] == "=" and self.name.isupper() and begins_word


def mentions(text: str, flat: bytes) -> Iterator[Mention]:
    """In order. `flat` is `text` with one byte for each character."""
    return filter(None, map(_mention, _links(text, flat.lower())))


def _links(text: str, lower: bytes) -> list[re.Match[str]]:
    links = {}
    for part in _NAME_PARTS:
        start = lower.find(part)
        while start >= 0:
            if link := _LINK.match(text, start):
                links[link.end()] = link
            start = lower.find(part, start + 1)
    return [links[end] for end in sorted(links)]


def _mention(link: re.Match[str]) -> Mention | None:
    text, end = link.string, link.start(link.lastgroup or 0)
    head = text[max(0, end - 120) : end]
    before = head.rstrip(_NAME_CHARACTERS)
    if before.endswith("\\"):  # an escape such as \n is no part of the name
        before = head[: len(before) + 1]
    name = head[len(before) :]
    if name.lower() in ("key", "token") and before.endswith(" "):  # as in `API key`
        name = head[len(before[:-1].rstrip(string.ascii_letters)) :].strip()
    test = secret_test(name)
    is_label = name == "secret" and before.endswith("[")
    if test is None or is_label or not _is_link(link, name, before):
        return None
    return Mention(name, test, before, link)


def _is_link(link: re.Match[str], name: str, before: str) -> bool:
    if link["element"]:
        return before.endswith(("<", ":", '="'))
    is_option = name.startswith("-")  # for `commands` to decide
    return not (is_option and (link["pair"] or link["space"]))
