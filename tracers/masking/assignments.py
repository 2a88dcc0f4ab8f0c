"""Values that a text puts after a secret's name: in settings, headers, code, markup and prose."""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass

from tracetui.tracers.masking.containers import block_candidate, bracket_candidate
from tracetui.tracers.masking.looks import (
    SCHEMES,
    Test,
    is_authorization,
    is_cookie,
    is_given,
    is_random,
    is_unusual,
)
from tracetui.tracers.masking.names import secret_test
from tracetui.tracers.masking.stretch import QUOTE, Candidate
from tracetui.tracers.masking.structure import is_second_name

_NAME_PARTS = (
    b"pass",
    b"pwd",
    b"secret",
    b"cred",
    b"key",
    b"token",
    b"auth",
    b"cookie",
    b"pat",
    b"jwt",
)
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_-"
# The rest of a name, and what links it to a value.
_LINK = re.compile(
    rf"""[\w-]{{1,64}}+(?:
        (?P<field>(?:{QUOTE})?,?(?:\s|\\n){{0,40}}+
            (?:{QUOTE})?(?:Parameter)?[Vv]alue(?:{QUOTE})?[ ]?[:=][ ]{{0,8}}+)
      | (?P<assignment>
            (?:{QUOTE})?\]?\*{{0,2}}[ \t]{{0,40}}+
            (?::[ ]?[A-Za-z&][\w.\[\]]{{0,30}}+(?:[ ]\|[ ]None)?[ ]=[ ]|=>|:=|:(?!:|//)|=(?!=))
            (?:\*\*(?=[ ]))?[ \t]{{0,40}}+
          | (?<=Auth)(?=\()
        )
      | (?P<pair>{QUOTE},\s{{0,40}}+b?(?={QUOTE}))
      | (?P<element>>(?:<!\[CDATA\[)?)
      | (?P<prose>[ ](?:is|was):?[ ](?:\*\*)?)
      | (?P<space>(?i:(?<=sword|hrase|ecret|_pass)|(?<=_key)|(?<=_token)|(?<=api[ ]key))[ ]{{1,4}}+)
    )""",
    re.ASCII | re.VERBOSE,
)
_QUOTED = re.compile(rf"[bfr]?(?P<quote>{QUOTE})(?P<value>(?:(?!(?P=quote))(?:\\.|.))*+)")
_ELEMENT = re.compile(r"(?P<value>(?:(?!\]\]>)[^<\n]){0,4096}+)")
# A setting's value runs to the end of its word. Any other stops before the next parameter.
_SETTING = re.compile(r"""(?P<value>(?:(?!</)[^\s"'`\\])*+)""")
_BARE = re.compile(
    r"""(?P<value>(?:(?!</|[&;,][\w.-]{1,40}[=:])[^\s"'`\\])*+)(?:[&;,][\w.-]*\Z)?"""
)
_PARAMETER = r"""[^\s=;,"'\\]{1,200}+=(?:"[^"\n]*+"(?![,}\]]\s*["}\]])|[^\s;,"'\\]*+)"""
_PARAMETERS = re.compile(
    rf"""{_PARAMETER}(?:[;,][ ]?{_PARAMETER})*+(?P<more>[;,]?[ ]?[^\s"']*\Z)?"""
)
_SCHEME = re.compile(rf"(?:(?P<known>(?i:{SCHEMES}))|[A-Za-z][\w-]{{0,30}})[ ]+")
_CODE = re.compile(r"[A-Za-z_]+(?:\.\w+)*[(\[].*|[a-z_]+(?:\.[A-Za-z_]+)+|\$[a-z_]+|[|>]-?")
_KEYWORDS = re.compile(
    r"(?i)none|null|nil|undefined|true|false|yes|no|str|string|bytes|secretstr|any|required|optional"
)
_VARIABLE = re.compile(r"[A-Za-z_]+")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d]+)*")
_LINE_START = re.compile(r"(?:^|\n|\\n)[ \t*-]*\Z")
_CLOSING = ",;.:!?)]}>*"


@dataclass(frozen=True, slots=True)
class _Mention:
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


def assignment_candidates(text: str, flat: bytes) -> Iterator[Candidate]:
    """`flat` is `text` with one byte for each character."""
    done = nested_done = 0  # nothing is read twice, or a text full of names takes quadratic time
    for link in _links(text, flat.lower()):
        if link.start() < done or not (mention := _mention(link)):
            continue
        if link.start() >= nested_done and (nested := _nested(mention)):
            nested_done = nested.reach
            yield nested
        elif candidate := _value(mention):
            is_long_word = candidate.reach - link.end() > 200 and not _QUOTED.match(
                text, link.end()
            )
            done = candidate.reach if candidate.secrets or is_long_word else done
            yield candidate


def _links(text: str, lower: bytes) -> list[re.Match[str]]:
    links = {}
    for part in _NAME_PARTS:
        start = lower.find(part)
        while start >= 0:
            if link := _LINK.match(text, start):
                links[link.end()] = link
            start = lower.find(part, start + 1)
    return [links[end] for end in sorted(links)]


def _mention(link: re.Match[str]) -> _Mention | None:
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
    return _Mention(name, test, before, link)


def _is_link(link: re.Match[str], name: str, before: str) -> bool:
    if link["element"]:
        return before.endswith(("<", ":"))
    is_option = name.startswith("-")  # for `commands` to decide
    return not (is_option and (link["pair"] or link["space"]))


def _nested(mention: _Mention) -> Candidate | None:
    if mention.link["assignment"] is None:
        return None
    text, start = mention.link.string, mention.link.end()
    if mention.link[0].rstrip().endswith(":") and _LINE_START.search(mention.before):
        indent = len(mention.before) - len(mention.before.rstrip(" -"))
        if block := block_candidate(text, start, indent, mention.test):
            return block
    return bracket_candidate(text, start, mention.test)


def _value(mention: _Mention) -> Candidate | None:
    link, test = mention.link, mention.test
    text, start = link.string, link.end()
    if link["element"]:
        return _judged(_ELEMENT.match(text, start), test)
    if quoted := _QUOTED.match(text, start):
        return _quoted(mention, quoted)
    if link["assignment"] and test in (is_authorization, is_cookie):
        return _header(text, start, test)
    return _bare(mention, (_SETTING if mention.is_setting else _BARE).match(text, start))


def _judged(match: re.Match[str] | None, test: Test) -> Candidate | None:
    if match is None:
        return None
    secrets = [match.span("value")] if test(match["value"]) else []
    return Candidate(match.start("value"), match.end(), secrets)


def _quoted(mention: _Mention, quoted: re.Match[str]) -> Candidate | None:
    link, test = mention.link, mention.test
    if link["pair"] and is_second_name(test, quoted["value"]):
        return Candidate(quoted.start("value"), quoted.end(), [])
    if link["space"] and mention.name != "PASSWORD":  # in capitals, it is SQL
        test = is_unusual
    # In `input("Password: ")`, the quote closes the text that the name is in.
    opened_before = mention.before.rpartition("\n")[2].count(quoted["quote"]) % 2
    if opened_before and quoted["quote"] not in link[0] and quoted["value"][:1] in tuple(") ,+}]"):
        return None
    return _judged(quoted, test)


def _header(text: str, start: int, test: Test) -> Candidate | None:
    """The value of `Cookie:`, or of `Authorization:` past its scheme."""
    if scheme := test is is_authorization and _SCHEME.match(text, start):
        start = scheme.end()
    if (parameters := _PARAMETERS.match(text, start)) and not text.startswith("[secret:", start):
        end = parameters.start("more") if parameters["more"] else parameters.end()
        return Candidate(start, parameters.end(), [(start, end)])
    is_known = scheme and scheme["known"]
    return _trimmed(_SETTING.match(text, start), _is_credential if is_known else is_unusual)


def _is_credential(value: str) -> bool:
    is_word = value.isalpha() and value.islower() and not is_unusual(value)
    return is_given(value) and not is_word


def _bare(mention: _Mention, match: re.Match[str] | None) -> Candidate | None:
    def test(value: str) -> bool:
        return mention.test(value) and not _is_prose_or_code(mention, value)

    if mention.link["prose"] or mention.link["space"]:
        is_password = mention.test is is_given
        return _trimmed(match, is_unusual if is_password else is_random)
    return _trimmed(match, test, "," if mention.is_setting else _CLOSING)


def _trimmed(match: re.Match[str] | None, test: Test, closing: str = _CLOSING) -> Candidate | None:
    """Judge a word without the punctuation that follows it."""
    if match is None:
        return None
    whole, start = match["value"], match.start()
    value = whole.rstrip(closing)
    is_secret = (
        test(value)
        and is_given(whole.rstrip(",;."))
        and not whole.startswith(("[secret:", "{", "<", "${"))
    )
    return Candidate(start, match.end(), [(start, start + len(value))] if is_secret else [])


def _is_prose_or_code(mention: _Mention, value: str) -> bool:
    if _KEYWORDS.fullmatch(value) or (
        _CODE.fullmatch(value) and not is_random(value.partition("(")[0])
    ):
        return True
    if mention.is_setting or mention.link["field"] or is_unusual(value):
        return False
    link = mention.link
    if link["assignment"] == "=":
        is_argument = mention.before.endswith(("(", ", ", "  "))
        return bool(_VARIABLE.fullmatch(value)) and (is_argument or secret_test(value) is not None)
    if not _WORD.fullmatch(value):
        return bool(_VARIABLE.fullmatch(value))
    # A word that is alone on its line with the name is a setting, as in YAML.
    end = link.end() + len(value)
    after = link.string[end : end + 2]
    is_alone = after[:1] in ("", "\n", "\r") or after == "\\n"
    return not (is_alone and ":" in link[0] and _LINE_START.search(mention.before))
