"""What a secret looks like: the names that hold one, and where one stands in a text.

Python's regular expressions take tens of nanoseconds for each character. Rust's, which come with
pydantic, take a fraction of one but only say yes or no. So Rust clears most texts, and in the rest
Python's are tried where a plain search has found a sign of a secret.
"""

import re
import string
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from pydantic_core import SchemaValidator, core_schema

Stretch = tuple[int, int]

_ALWAYS = (
    r"passw(?:or)?d|passphrase|secret|credentials?"
    r"|(?:api|secret|access|private|signing|encryption|subscription|account)[ _-]?key"
    r"|(?:access|refresh|auth|api|session|bearer|bot|security)[_-]?token"
)
_SECRET_NAME = re.compile(
    rf"(?:{_ALWAYS})$|(?:^|\.|http_)(?:(?:proxy.)?authorization|(?:set.)?cookie)$", re.IGNORECASE
)
_TOKEN_NAME = re.compile(r"^(?!.*(?:page|next|prev|continu|cursor|sync)).*token$", re.IGNORECASE)
_FIELD_NAME = re.compile(r"(?:[^\W\d]|[ .?:])*")
_SCHEMA_KEYS = frozenset({"type", "anyOf", "$ref", "description"})


@lru_cache(maxsize=4096)
def may_name_secret(name: str) -> bool:
    """Whether `holds_secret` is true of this name for any value."""
    return len(name) < 100 and bool(_SECRET_NAME.search(name) or _TOKEN_NAME.match(name))


def holds_secret(name: str, value: Any) -> bool:
    """Whether `value`, under a name that passed `may_name_secret`, is one."""
    if not _SECRET_NAME.search(name):  # most tokens around a model are pieces of words
        return isinstance(value, str) and len(value) >= 16 and " " not in value
    if isinstance(value, dict):  # a tool's schema describes its `password` argument
        return bool(value) and _SCHEMA_KEYS.isdisjoint(value)
    if isinstance(value, str | bytes | list | tuple):
        return bool(value)
    return type(value) in (int, float)


def is_secret_header(name: Any, value: Any) -> bool:
    """Whether a pair is a secret and its name, as HTTP clients list headers, and not two names."""
    if type(name) is type(value) is bytes:
        name, value = name.decode("latin-1"), value.decode("latin-1")
    return (
        type(name) is type(value) is str
        and may_name_secret(name)
        and holds_secret(name, value)
        and (name.lower() == "authorization" or not _FIELD_NAME.fullmatch(value))
    )


# How each kind of key begins, and what follows.
_KEYS = {
    ("sk-", "pk-lf-", "xai-", "pplx-", "tvly-", "nvapi-", "glpat-", "pypi-", "csk-"): (
        r"(?=[a-z_-]{0,40}+[A-Z0-9])[\w-]{16,}"
    ),
    ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "hf_", "gsk_", "r8_", "npm_", "sk_",
     "rk_live_", "rk_test_", "lsv2_", "ls__", "whsec_", "pcsk_"): (
        r"(?=\w{0,40}?(?:[A-Z0-9][a-zA-Z0-9]{11}|[a-zA-Z0-9]{11}[A-Z0-9]))\w{16,}"
    ),
    ("xoxa-", "xoxb-", "xoxp-", "xoxr-", "xoxs-", "xapp-"): r"\d[\w-]{14,}",
    ("AKIA", "ASIA"): r"[A-Z0-9]{16}\b",
    ("AIza", "ya29.", "GOCSPX-"): r"[\w-]{28,}",
    ("eyJ",): r"[a-zA-Z0-9]{8}[\w-]{0,2000}+\.[\w-]{2,}\.[\w-]*",
    ("SG.",): r"[\w-]{16,40}\.[\w-]{16,}",
}  # fmt: skip
_PREFIXES = [prefix for prefixes in _KEYS for prefix in prefixes]
# A word also begins after an escape such as \n or %20.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"


def _either(texts: Any) -> str:
    return "(?:" + "|".join(map(re.escape, texts)) + ")"


_SHAPES = "|".join(_either(starts) + rest for starts, rest in _KEYS.items())
# Pydantic's errors leave out the middle of a long value.
_KEY = re.compile(rf"{_WORD_START}(?:{_SHAPES})(?:\.\.\.[\w-]{{12,}})?", re.ASCII)
_KEY_CHARACTERS = (string.ascii_letters + string.digits + "_-.").encode()
_WORDS = bytes(ord("w") if byte in _KEY_CHARACTERS else ord(" ") for byte in range(256))
_LONG_WORD = b"w" * 19

_URL_PASSWORD = re.compile(r"://[^\s/:@\"']*:([^\s/\"']{1,512})@")
_KEY_BEGINS = r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----"
_KEY_BODY = r"(?:[^-]|-(?!----)){0,16000}+"
_PRIVATE_KEY = re.compile(
    rf"{_KEY_BEGINS}(?:{_KEY_BODY}-----END [A-Z ]*-----|(?:(?:\s|\\+[nr])*[\w+/=]{{16,}})+)"
)
_BEARER = re.compile(r"(?i:bearer) +((?=[a-zA-Z][a-z]*+[\w+/=~-]|\d)[\w.+/=~-]{7,}[\w=])", re.ASCII)
_NAME_ENDS = (
    "password",
    "passwd",
    "passphrase",
    "secret",
    "credential",
    "credentials",
    "key",
    "token",
    "authorization",
    "cookie",
)
_NAME_END = f"(?i:{'|'.join(_NAME_ENDS)})"
_ASSIGNMENT = re.compile(rf"""{_NAME_END}(\\*["']? {{0,8}}(?::|=(?!=)) {{0,8}}| is:? )""")
_VALUE = re.compile(
    r"""(?P<quote>\\*["'])(?P<quoted>(?:(?!(?P=quote))(?:\\.|.))++)
      | (?P<bearer>(?i:bearer)[ ]+(?=[^\s"']{8}))?
        (?P<bare>(?i:basic[ ]|token[ ])?[^\s"'\\,;&<>(){}\[\]]++)""",
    re.VERBOSE,
)
_NAME_SO_FAR = re.compile(r"[\w-]*$", re.ASCII)
_PROSE = re.compile(r"[^\W\d]*[.!?:]*|\*+|\$.*|(?i:basic|token) [a-z]*\.?|\w+(?:\.[a-z_]+)+")


def _screen(*signs: str) -> Callable[[str], bool]:
    """A function that says whether a text has one of these signs, and no lone surrogate."""
    return SchemaValidator(
        core_schema.str_schema(pattern=f"(?-u:{'|'.join(signs)})")
    ).isinstance_python


_KEY_SIGNS = (_either(_PREFIXES) + r"[\w.-]{12}", "PRIVATE KEY", "earer |EARER ", "assword is")
_URL_SIGN = r"://(?u:[^ /:@]*:[^ /]+)@"
# With no fixed beginning it is sought from its last character, which is ten times quicker.
_NAME_SIGN = rf"""\w*{_NAME_END}\\*["']? *"""
# With this many literals it reads a byte at a time, which beats several calls only on a short text.
_may_hold_any = _screen(*_KEY_SIGNS, _URL_SIGN, _NAME_SIGN + "[:=]")
_may_hold_key, _may_hold_url = _screen(*_KEY_SIGNS), _screen(_URL_SIGN)
_may_define, _may_assign = _screen(_NAME_SIGN + ":"), _screen(_NAME_SIGN + "=")
_is_unicode = _screen("")


def may_hold_secret(text: str) -> bool:
    """Quickly false for nearly every text in which `find_secrets` would find none."""
    if len(text) < 200:
        if _may_hold_any(text):
            return True
    elif (
        _may_hold_key(text)
        or (":" in text and (_may_define(text) or ("@" in text and _may_hold_url(text))))
        or ("=" in text and _may_assign(text))
    ):
        return True
    return not (text.isascii() or _is_unicode(text))


def find_secrets(text: str) -> list[Stretch]:
    """Where `text` holds secrets. The stretches come in no order and may overlap."""
    if text.startswith("data:") and ";base64," in text[:99] and " " not in text:
        return []
    flat = text.encode("ascii", "replace")  # one byte for each character
    lower = flat.lower()
    found = list(_keys(text, flat, lower))
    for name_end in _NAME_ENDS:
        found += _assigned(text, _matches(_ASSIGNMENT, text, lower, name_end.encode()))
    return [(start, end) for start, end in found if not text.startswith("[secret:", start)]


def _keys(text: str, flat: bytes, lower: bytes) -> Iterator[Stretch]:
    words = flat.translate(_WORDS) + b" "
    start = words.find(_LONG_WORD)
    while start >= 0:
        end = words.find(b" ", start)
        yield from (key.span() for key in _KEY.finditer(text, start, end))
        start = words.find(_LONG_WORD, end)
    yield from (url.span(1) for url in _URL_PASSWORD.finditer(text))
    yield from (key.span() for key in _PRIVATE_KEY.finditer(text))
    yield from (token.span(1) for token in _matches(_BEARER, text, lower, b"bearer "))


def _matches(
    pattern: re.Pattern[str], text: str, lower: bytes, sign: bytes
) -> Iterator[re.Match[str]]:
    start = lower.find(sign)
    while start >= 0:
        if match := pattern.match(text, start):
            yield match
        start = lower.find(sign, start + 1)


def _assigned(text: str, assignments: Iterator[re.Match[str]]) -> Iterator[Stretch]:
    """The values in `password="..."` and `api_key: ...`, except those that are prose or code."""
    done = 0
    for assignment in assignments:
        if assignment.start() < done or not (name := _secret_name(assignment)):
            continue
        if match := _VALUE.match(text, assignment.end()):
            part = "quoted" if match["quote"] else "bare"
            is_secret = part == "quoted" or not _is_prose_or_code(match, assignment[1])
            if is_secret and holds_secret(name, match[part]):
                yield match.span(part)
            if is_secret or len(match[0]) > 200:  # or a long line of these takes quadratic time
                done = match.end()


def _secret_name(assignment: re.Match[str]) -> str | None:
    text, start = assignment.string, assignment.start()
    if start and text.startswith("[secret:", start - 1):
        return None
    before = _NAME_SO_FAR.search(text, max(0, start - 40), start)
    name = (before[0] if before else "") + text[start : assignment.start(1)]
    if text[max(0, start - 4) : start + 3].lower() == "api key":
        return "api key"
    if "is" in assignment[1] and not name.lower().endswith("password"):
        return None
    return name if may_name_secret(name) else None


def _is_prose_or_code(bare: re.Match[str], sign: str) -> bool:
    value = bare["bare"]
    if bare.string.startswith(("(", "["), bare.end()):
        return True
    if bare["bearer"]:
        return value.startswith(("$", "*"))
    is_setting = sign == "=" and value.isalpha() and value not in ("None", "True", "False")
    return may_name_secret(value) if is_setting else bool(_PROSE.fullmatch(value))


_BEGUN = [prefix[:length] for prefix in _PREFIXES for length in range(1, len(prefix))]
_UNFINISHED = re.compile(
    rf"""(?: {_WORD_START}(?P<key>{_either(_PREFIXES)}[\w.-]*|{_either(sorted(set(_BEGUN)))})
      | ://[^\s/:@]*:(?P<url>[^\s/]*)
      | (?i:bearer)[ ]+(?P<bearer>\S*)
      | {_NAME_END}(?:\\*["']?[ ]*[:=][ ]*|[ ]is:?[ ])
        (?P<value>\\*["'][^"']*|(?i:basic[ ]|token[ ])?\S*)
      | (?P<pem>-{{1,5}}|-----B[A-Z ]*-{{0,5}})
    )\Z""",
    re.ASCII | re.VERBOSE,
)
_UNFINISHED_KEY = re.compile(rf"{_KEY_BEGINS}{_KEY_BODY}(?:-----[A-Z ]*-{{0,4}})?\Z")


def unfinished_secret(text: str) -> int:
    """Where the tail begins that more text could turn into a secret; `len(text)` if none does."""
    if "PRIVATE KEY" in text and (key := _UNFINISHED_KEY.search(text)):
        return key.start()
    # Only a quoted value has more than a few words.
    tail = text[max(text.rfind("\n") + 1, len(text) - 1000) :]
    if '"' not in tail and "'" not in tail:
        tail = " ".join(tail.rsplit(" ", 12)[-12:])
    match = _UNFINISHED.search(text, len(text) - len(tail))
    return match.start(match.lastgroup or 0) if match else len(text)
