"""A quick test that clears most texts before any rule looks at them.

Python's regular expressions take tens of nanoseconds for each character. Rust's, which come with
pydantic, take a fraction of one but only say yes or no. A rule finds nothing without its sign here.
"""

from collections.abc import Callable
from functools import cache

from pydantic_core import SchemaValidator, core_schema

from tracetui.tracers.masking.names import VARIANTS
from tracetui.tracers.masking.shapes import DSN_ADDRESS, ENCODED_KEY, PREFIXES, either


def screen(pattern: str) -> Callable[[str], bool]:
    """A function that says whether a text has a match, and no lone surrogate."""
    return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python


def _screen(*signs: str) -> Callable[[str], bool]:
    return screen(f"(?-u:{'|'.join(signs)})")


def _key_sign(prefixes: set[str]) -> str:
    return either(sorted(prefixes)) + r"[\w.-]{12}"


_LONG, _VERY_LONG = 200, 800
_CLEARED_KEPT = 16_384
_WITH_UNDERSCORE = {prefix for prefix in PREFIXES if "_" in prefix}
_WITH_HYPHEN = {prefix for prefix in PREFIXES if "-" in prefix}
_NAME = (
    r"(?:(?i:passw(?:or)?d|secret|(?:api|access|private|signing|encryption|subscription)[_-]?key)"
    r"[\w-]*|(?:KEY|TOKEN)_\w*|sess(?:ion)?id|SESS(?:ION)?ID|NET_SessionId"
    r"|(?i:pass|phrase|passcode|pwd?|credentials?|creds|keys?|token|auth|authorization|cookies?"
    r"|pat|jwt|bearer|sid|sess|session"
    r"|(?:access|refresh|auth|api|session|bearer|bot|security)[_-]?tokens)"
    rf"(?i:[_-]?(?:{VARIANTS}|\d))*)"
)
_QUOTE = r"""(?:\\*["'`])?"""
_LINK = rf"{_QUOTE}(?:\]?\**[ \t]*|,?(?:\s|\\n)*{_QUOTE}(?:Parameter)?[Vv]alue{_QUOTE} ?)"
_ODD_WORD = r" +[a-z]*(?u:[^a-z .,])"

# By how a sign ends: what may stand between a secret's name and that, and the other signs. With no
# fixed beginning, a sign is sought backwards from its end, which is ten times quicker.
_ENDINGS = {
    ":": (_LINK, r"\d{8}"),
    "=": (_LINK, r"[?&;](?i:sig|code|appid)|(?i:signature)"),
    ">": (_QUOTE, "<pwd"),
    '",': (r"\\*", r"-(?:[abpPuU]|user)\\*"),
    "',": (r"\\*", r"-(?:[abpPuU]|user)\\*"),
}
# With a character that they have. A search is quickest for one beginning, or for up to 32 of four
# characters or more.
_BEGINNINGS = [
    ("@", r"://(?u:[^ ])+@"),
    ("@", DSN_ADDRESS),
    ("%", r"(?i:key|token|secret|password)%3D"),
    ("_", _key_sign(_WITH_UNDERSCORE)),
    ("_", rf"(?:_KEY|_key|_TOKEN|_token|_PASS){_ODD_WORD}"),
    ("-", r" -(?:[abpPuU]|\w+-pass)"),
    ("-", r"--[\w-]*(?:pass|pwd|secret|cred|key|token|auth|cookie|pat |user)"),
    ("-", _key_sign(_WITH_HYPHEN)),
    ("", _key_sign(set(PREFIXES) - _WITH_UNDERSCORE - _WITH_HYPHEN) + f"|{ENCODED_KEY}"),
    (
        "",
        r"pwd is|pass is|earer |EARER |asic [\w+/]+(?:[a-z][A-Z\d]|\d[a-zA-Z]|=)|"
        r"hooks\.slack|/api/webhooks/|/IncomingW|IFIED BY '|ified by '|Auth\("
        rf"|PRIVATE KEY|(?:swor|SWOR|hras|cret|CRET|API [kK]|api k)\w*(?: is| was| for|{_ODD_WORD})"
        r"""|e[yn] (?:is|was)[ :*"'`\\]+[\w+/=.%-]{16}""",
    ),
]
# With this many literals it reads a byte at a time, which beats several calls only on a short text.
_has_any_sign = _screen(
    rf"""{_NAME}(?:{_LINK}[:=]|{_QUOTE}>|\\*["'],)""",
    *[f"(?:{other}){end}" for end, (_, other) in _ENDINGS.items()],
    *[sign for _, sign in _BEGINNINGS],
)
_is_unicode = _screen("")
_cleared: set[int] = set()


@cache
def _screens_of_long_texts() -> list[tuple[str, Callable[[str], bool]]]:
    endings = [
        (end[0], rf"(?:\w*{_NAME}{link}|{other}){end}") for end, (link, other) in _ENDINGS.items()
    ]
    return [(character, _screen(sign)) for character, sign in endings + _BEGINNINGS]


def may_hold_secret(text: str) -> bool:
    """Quickly false for nearly every text in which `find_secrets` would find none."""
    if len(text) < _LONG:
        return _has_any_sign(text) or not (text.isascii() or _is_unicode(text))
    # A chat's history, a system prompt and a popular document come again in run after run.
    fingerprint = hash(text)
    if fingerprint in _cleared:
        return False
    if _has_sign(text) or not (text.isascii() or _is_unicode(text)):
        return True
    if len(_cleared) >= _CLEARED_KEPT:
        _cleared.clear()
    _cleared.add(fingerprint)
    return False


def _has_sign(text: str) -> bool:
    if len(text) < _VERY_LONG:
        return _has_any_sign(text)
    return any(character in text and has(text) for character, has in _screens_of_long_texts())
