"""Secrets that are known by their shape: providers' keys, private keys, and parts of URLs."""

import base64
import re
import string
from collections.abc import Iterable, Iterator

from tracetui.tracers.masking.lazy_pattern import lazy_pattern
from tracetui.tracers.masking.looks import Test, is_given, is_random, is_unusual
from tracetui.tracers.masking.stretch import Candidate, Stretch

# How each kind of key begins, and what follows.
_KEYS = {
    ("sk-", "pk-lf-", "xai-", "pplx-", "tvly-", "nvapi-", "glpat-", "pypi-", "csk-", "tskey-",
     "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "hf_", "gsk_", "r8_", "npm_", "sk_",
     "rk_live_", "rk_test_", "lsv2_", "ls__", "whsec_", "pcsk_", "ntn_", "shpat_", "shpss_",
     "shpca_", "dop_v1_", "dckr_pat_", "lin_api_", "figd_", "sbp_", "sb_secret_", "glsa_", "jina_",
     "hvs.", "PMAK-", "ATATT", "sq0atp-", "sq0csp-", "pat-na1-", "pat-eu1-"): (
        r"(?P<body>[\w-]{16,})"
    ),
    ("dapi",): r"[0-9a-f]{32}(?:-\d)?\b",
    ("xoxa-", "xoxb-", "xoxp-", "xoxr-", "xoxs-", "xapp-"): r"\d[\w-]{14,}",
    ("AKIA", "ASIA"): r"[A-Z0-9]{16}\b",
    ("AIza", "ya29.", "GOCSPX-", "AGE-SECRET-KEY-"): r"[\w-]{28,}",
    ("eyJ",): r"[a-zA-Z0-9]{8}[\w-]{0,2000}+\.[\w-]{2,}\.[\w-]*",
    ("SG.",): r"[\w-]{16,40}\.[\w-]{16,}",
}  # fmt: skip
PREFIXES = [prefix for prefixes in _KEYS for prefix in prefixes]
# A word also begins after an escape such as \n or %20.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"


def either(texts: Iterable[str]) -> str:
    return "(?:" + "|".join(map(re.escape, texts)) + ")"


_SHAPES = "|".join(either(starts) + rest for starts, rest in _KEYS.items())
# Pydantic's errors leave out the middle of a long value.
_KEY = lazy_pattern(rf"{_WORD_START}(?:{_SHAPES})(?:\.\.\.[\w-]{{12,}})?", re.ASCII)
_KEY_CHARACTERS = (string.ascii_letters + string.digits + "_-.").encode()
_WORDS = bytes(ord("w") if byte in _KEY_CHARACTERS else ord(" ") for byte in range(256))
_LONG_WORD = b"w" * 19
_BEGUN = sorted({prefix[:length] for prefix in PREFIXES for length in range(1, len(prefix))})
_UNFINISHED_KEY = lazy_pattern(
    rf"{_WORD_START}(?:{either(PREFIXES)}[\w.-]*|{either(_BEGUN)})\Z", re.ASCII
)

_PEM_BEGINS = r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----"
_PEM_BODY = r"(?:[^-]|-(?!----)){0,16000}+"
_PEM = lazy_pattern(
    rf"{_PEM_BEGINS}(?:{_PEM_BODY}-----END [A-Z ]*-----|(?:(?:\s|\\+[nr])*+[\w+/=]{{16,}})+)"
)
_BASE64 = lazy_pattern(r"[A-Za-z0-9+/]{16}|-\s++[\w+/=]")
_UNFINISHED_PEM = lazy_pattern(
    rf"(?:{_PEM_BEGINS}{_PEM_BODY}(?:-----[A-Z ]*-{{0,4}})?|-{{1,5}}|-----B[A-Z ]*-{{0,5}})\Z"
)

# As far as a URL's user and password could reach. A password may hold a `/`, but a port is none.
_AUTHORITY = lazy_pattern(
    r"""://([^\s"'/:?#]{0,512}+(?::(?!\d{1,5}[/?#])(?:(?!://)[^\s"']){0,512}+)?)"""
)
_LOGIN = lazy_pattern(r"(?!\[secret:)(?P<user>[^:]*)(?::(?P<password>[^/]*|[^{$<\[@][^@]*))?@")
DSN_ADDRESS = r"@(?:(?:tcp[46]?|unix|cloudsql)\(|/\w)"
"""What follows the password in Go's `user:password@tcp(host)/db`, which has no scheme."""
_DSN = lazy_pattern(rf""":(?<=\w:)(?!//)([^\s"']{{0,128}}?)(?:({DSN_ADDRESS})|\Z)""", re.ASCII)
ENCODED_KEY = r"OnNr|6c2st|pzay[0-3]\w"
"""How base64 writes the `:sk-` of `user:sk-...`, at each of its three alignments."""
_IN_BASE64 = "([A-Za-z0-9+/]*=*)"


def _decoded(value: str) -> str:
    """The printable text that `value` is the base64 of; else empty."""
    try:
        text = base64.b64decode(value + "==").decode("ascii")
    except ValueError:
        return ""
    return text if text.isprintable() else ""


def _is_encoded_login(value: str) -> bool:
    return len(value) >= 8 and ":" in _decoded(value)


def _is_encoded_key(value: str) -> bool:
    return is_random(_decoded(value))


def _is_bot_token(value: str) -> bool:
    return value.startswith("AA") and len(value) >= 32


_QUERY_NAMES = "|".join(f"(?<=[?&;]{name}=)" for name in ("key", "sig", "code", "appid"))
# The first group of each is a secret if it passes the test. It may be empty, for a stream's sake.
_PLACES: list[tuple[re.Pattern[str], Test]] = [
    (lazy_pattern(pattern, re.ASCII), test)
    for pattern, test in (
        (rf"=(?i:{_QUERY_NAMES}|(?<=signature=))([\w%+/=.~-]*)", is_random),
        (r"hooks\.slack\.com/\w+/(?:[A-Z\d]+/){1,3}([\w/]*)", is_given),
        (r"/api/webhooks/\d+/([\w-]*)", is_random),
        (r"/IncomingWebhook/([\w/-]*)", is_given),
        (r":(?<=\d{8}:)([\w-]*)", _is_bot_token),  # Telegram's
        (r"earer(?<=[Bb]earer) +([\w.+/=~-]*[\w=]|)\.?", is_unusual),
        (r"EARER +([\w.+/=~-]*[\w=]|)\.?", is_unusual),
        (f"asic(?<=[Bb]asic) {_IN_BASE64}", _is_encoded_login),
        (f"(?:{ENCODED_KEY}){_IN_BASE64}", _is_encoded_key),
        (r"(?:IDENTIFIED BY|identified by) '([^'\n]{0,512})", is_given),
    )
]  # fmt: skip


def key_stretches(text: str, flat: bytes) -> Iterator[Stretch]:
    """`flat` is `text` with one byte for each character."""
    words = flat.translate(_WORDS) + b" "
    start = words.find(_LONG_WORD)
    while start >= 0:
        end = words.find(b" ", start)
        for key in _KEY.finditer(text, start, end):
            if key["body"] is None or is_random(key["body"]):
                yield key.span()
        start = words.find(_LONG_WORD, end)
    yield from (key.span() for key in _PEM.finditer(text) if _BASE64.search(key[0]))


def unfinished_key(text: str) -> int:
    """Where the tail begins that more text could turn into a key; `len(text)` if none does."""
    last_word = max(text.rfind(" "), text.rfind("\n"), len(text) - 4096, 0)
    tails = (_UNFINISHED_KEY.search(text, last_word), _UNFINISHED_PEM.search(text))
    return min((tail.start() for tail in tails if tail), default=len(text))


def place_candidates(text: str) -> Iterator[Candidate]:
    for pattern, test in _PLACES:
        for match in pattern.finditer(text):
            secrets = [match.span(1)] if test(match[1]) else []
            yield Candidate(match.start(1), match.end(), secrets)
    for dsn in _DSN.finditer(text):
        is_password = dsn[2] and is_given(dsn[1])
        yield Candidate(dsn.start(1), dsn.end(), [dsn.span(1)] if is_password else [])
    for authority in _AUTHORITY.finditer(text):
        start, end = authority.span(1)
        if "@" in authority[1] or end == len(text):
            yield Candidate(start, end, _login_secrets(_LOGIN.match(text, start, end)))


def _login_secrets(login: re.Match[str] | None) -> list[Stretch]:
    """A URL's password, and its user if that is a token."""
    tests = {"user": is_random, "password": is_given}
    return [login.span(part) for part, test in tests.items() if login and test(login[part] or "")]
