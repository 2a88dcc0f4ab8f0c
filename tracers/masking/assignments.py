"""Values that a text puts after a secret's name: in settings, headers, code, markup and prose."""

import re
from collections.abc import Iterator

from tracetui.tracers.masking.containers import block_candidate, bracket_candidate
from tracetui.tracers.masking.lazy_pattern import lazy_pattern
from tracetui.tracers.masking.looks import (
    SCHEMES,
    Test,
    is_authorization,
    is_cookie,
    is_given,
    is_no_path,
    is_random,
    is_unusual,
)
from tracetui.tracers.masking.mentions import Mention, mentions
from tracetui.tracers.masking.names import secret_test
from tracetui.tracers.masking.stretch import QUOTE, Candidate
from tracetui.tracers.masking.structure import is_second_name

_QUOTED = lazy_pattern(rf"[bfr]?(?P<quote>{QUOTE})(?P<value>(?:(?!(?P=quote))(?:\\.|.))*+)")
_ELEMENT = lazy_pattern(r"(?P<value>(?:(?!\]\]>)[^<\n]){0,4096}+)(?:</|\]\]>|<?\Z)")
# A setting's value runs to the end of its word. Any other stops before the next parameter.
_SETTING = lazy_pattern(r"""(?P<value>(?:(?!</)[^\s"'`\\])*+)""")
_BARE = lazy_pattern(
    r"""(?P<value>(?:(?!</|[&;,][\w.-]{1,40}[=:])[^\s"'`\\])*+)(?:[&;,][\w.-]*\Z)?"""
)
_PARAMETER = r"""[^\s=;,"'\\]{1,200}+=(?:"(?![\s,}\]])[^"\n]*+(?:"|\Z)|[^\s;,"'\\]*+)"""
_PARAMETERS = lazy_pattern(
    rf"""{_PARAMETER}(?:[;,][ ]?{_PARAMETER})*+(?P<more>[;,]?[ ]?[^\s"']*\Z)?"""
)
_SCHEME = lazy_pattern(rf"(?:(?P<known>(?i:{SCHEMES}))|[A-Za-z][\w-]{{0,30}})[ ]+")
_CALL = lazy_pattern(r"(?P<callee>[A-Za-z_][\w.]*+)[(\[]")
_EXPRESSION = lazy_pattern(r"(?:[a-z_]+(?:\.[A-Za-z_]+)+|\$[a-z_]+|[|>]-?)\W*|[(\[].*")
_CAPITALS = lazy_pattern(r"[A-Z]+(?:_[A-Z]+)+")
_KEYWORDS = lazy_pattern(
    r"(?i)none|null|nil|undefined|true|false|yes|no|str|string|bytes|secretstr|any|required|optional"
    r"|\d+-\d\d"
)
_VARIABLE = lazy_pattern(r"[A-Za-z_]+")
_WORD = lazy_pattern(r"[^\W\d_]+(?:-[^\W\d]+)*")
_LINE_START = lazy_pattern(r"(?:^|\n|\\n)[ \t*-]*\Z")
_CLOSING = ",;.:!?)]}>*"


def assignment_candidates(text: str, flat: bytes) -> Iterator[Candidate]:
    """`flat` is `text` with one byte for each character."""
    done = nested_done = 0  # nothing is read twice, or a text full of names takes quadratic time
    for mention in mentions(text, flat):
        link = mention.link
        if link.start() < done:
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


def _nested(mention: Mention) -> Candidate | None:
    if mention.link["assignment"] is None:
        return None
    text, start = mention.link.string, mention.link.end()
    if mention.link[0].rstrip().endswith(":") and _LINE_START.search(mention.before):
        indent = len(mention.before) - len(mention.before.rstrip(" -"))
        if block := block_candidate(text, start, indent, mention.test):
            return block
    return bracket_candidate(text, start, mention.test)


def _value(mention: Mention) -> Candidate | None:
    link, test = mention.link, mention.test
    text, start = link.string, link.end()
    if link["element"]:
        return _judged(_ELEMENT.match(text, start), test)
    if quoted := _QUOTED.match(text, start):
        return _quoted(mention, quoted)
    word = (_SETTING if mention.is_setting else _BARE).match(text, start)
    if word is None or _is_code(mention, word["value"]):
        return word and Candidate(start, word.end(), [])
    if link["assignment"] and test in (is_authorization, is_cookie):
        return _header(text, start, test)
    return _bare(mention, word)


def _judged(match: re.Match[str] | None, test: Test) -> Candidate | None:
    if match is None:
        return None
    secrets = [match.span("value")] if test(match["value"]) else []
    return Candidate(match.start("value"), match.end(), secrets)


def _quoted(mention: Mention, quoted: re.Match[str]) -> Candidate | None:
    link, test = mention.link, mention.test
    is_name = (
        is_second_name(test, quoted["value"]) if link["pair"] else _names_variable(quoted["value"])
    )
    if is_name:
        return Candidate(quoted.start("value"), quoted.end(), [])
    if link["space"] and mention.name != "PASSWORD":  # in capitals, it is SQL
        test = is_unusual
    # In `input("Password: ")`, the quote closes the text that the name is in.
    opened_before = mention.before.rpartition("\n")[2].count(quoted["quote"]) % 2
    if opened_before and quoted["quote"] not in link[0] and quoted["value"][:1] in tuple(") ,+}]"):
        return None
    return _judged(quoted, test)


def _names_variable(value: str) -> bool:
    """As in `KEY_VARIABLE = "OPENAI_API_KEY"`."""
    return bool(_CAPITALS.fullmatch(value)) and secret_test(value) is not None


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


def _bare(mention: Mention, match: re.Match[str]) -> Candidate | None:
    def test(value: str) -> bool:
        return mention.test(value) and not _is_prose_or_variable(mention, value)

    if mention.link["prose"] or mention.link["space"]:
        is_password = mention.test in (is_given, is_no_path) or mention.name == "pass"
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
        and not whole.startswith(("{", "<", "[", "${"))
    )
    return Candidate(start, match.end(), [(start, start + len(value))] if is_secret else [])


def _is_code(mention: Mention, word: str) -> bool:
    call = _CALL.match(word)
    if call is None:
        return bool(_EXPRESSION.fullmatch(word)) and not (mention.is_setting and word[0] in "([")
    callee = call["callee"]
    if "." in callee or "_" in callee:
        return True
    return not (is_random(callee) or (mention.is_setting and not callee.isalpha()))


def _is_prose_or_variable(mention: Mention, value: str) -> bool:
    if _KEYWORDS.fullmatch(value):
        return True
    if mention.is_setting or mention.link["field"] or is_unusual(value):
        return False
    is_identifier = bool(_VARIABLE.fullmatch(value))
    if mention.link["assignment"] == "=":
        is_argument = mention.before.endswith(("(", ", ", "  "))
        return is_identifier and (is_argument or secret_test(value) is not None)
    return not _is_yaml_value(mention, value) if _WORD.fullmatch(value) else is_identifier


def _is_yaml_value(mention: Mention, word: str) -> bool:
    """Whether a word is alone on its line with the name, and is not a class's name."""
    link = mention.link
    end = link.end() + len(word)
    is_last = end == len(link.string) or link.string.startswith(("\n", "\r", "\\n"), end)
    is_type = not word.islower() and secret_test(word) is not None
    return is_last and not is_type and ":" in link[0] and bool(_LINE_START.search(mention.before))
