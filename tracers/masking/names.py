"""Which names hold secrets: keys of dicts, variables, headers and options alike.

A name alone seldom settles it. `password` makes a secret of any value, `credentials` only of one
that is no ordinary word, and `search_key` only of one that looks generated.
"""

import re
from functools import lru_cache

from tracetui.tracers.masking.looks import (
    Test,
    is_authorization,
    is_cookie,
    is_given,
    is_no_path,
    is_no_sentence,
    is_random,
    is_signed,
    is_unusual,
)


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})"


NAME_PARTS = (
    *("pass", "pw", "secret", "cred", "key", "token"),
    *("auth", "cookie", "pat", "jwt", "bearer", "sess", "sid"),
)
"""Every secret name has one of these in it."""
_NAME_PART = re.compile("|".join(NAME_PARTS))
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
VARIANTS = _any_of(
    """prod production dev development staging test live old new base b string str value hex raw
    plain plaintext primary secondary backup v confirm confirmation header json pem encoded"""
)
"""Words after a name that only say which one it is."""
_VARIANTS = re.compile(f"(?:_{VARIANTS})+$")
# Words that make a name say something about a secret, and not hold it.
_QUESTION = re.compile(
    _any_of(
        """has have is was use uses requires? needs? show hide enable allow forgot forgotten reset
        change missing invalid wrong no num max min ask prompt enter remember"""
    )
    + "_"
)
_DESCRIPTION = re.compile(
    "(?:^|_)"
    + _any_of(
        """ids? names? arn urls? uri endpoint host domain path file dir sock type kind scheme method
        mode format version region scopes? user username login email account provider status length
        count limit size at date time expires expiry ttl title description label hint help message
        error policy pattern prefix field env var ref enum required items properties examples?
        algorithm fingerprint"""
    )
    + "$"
)
_SERVICES = _any_of(
    """db database sql mysql pg postgres mongo redis rabbit rabbitmq smtp imap mail email ftp sftp
    ssh ldap proxy admin root user login auth app api key store keystore require wifi vpn"""
)
_DATA_KEYS = _any_of(
    """cache partition sort primary foreign idempotency dedup dedupe hash range routing shard public
    pub publishable site"""
)
_RECORD_KEYS = _any_of(
    """object s blob bucket file row column record item entity doc document node state config index
    lookup map group join unique issue project task job run order product customer event message
    thread answer cursor page next start end evaluated"""
)
_DATA_TOKENS = _any_of(
    """idempotency page pagination cursor next prev previous continuation resume per sell buy base
    quote from to input output stop start end last"""
)
_STRONG_KEYS = "(?:api|secret|access|private|signing|encryption|subscription)_?key"
_STRONG_TOKENS = "(?:access|refresh|auth|api|session|bearer|bot|security)_?token"
_SECRET_OWNERS = "(?:^|client|app|api|jwt|webhook|signing|shared|consumer|session|auth|key)"

# On a name's words in lower case, joined by `_`. The first that matches decides. Its first test
# holds for any name, and the second for one in capitals, which is a setting.
_RULES: list[tuple[re.Pattern[str], Test | None, Test | None]] = [
    (re.compile(pattern), test, in_capitals)
    for pattern, test, in_capitals in (
        (r"passw(?:or)?ds?$|pass_?(?:phrase|code)$|(?:^|_)pw$", is_given, is_given),
        (r"pwd$", is_no_path, is_no_path),
        (rf"{_STRONG_KEYS}s?$|{_STRONG_TOKENS}$|(?:^|_){_SERVICES}_?pass$", is_given, is_given),
        (rf"{_SECRET_OWNERS}_?secret$", is_no_sentence, is_given),
        (r"secret$", is_unusual, is_given),
        (r"headers?_(?:authorization|(?:set_)?cookie)$", is_given, is_given),
        (r"authorization$|(?:^|_)auth$", is_authorization, is_authorization),
        (r"(?:^|_)cookies?$", is_cookie, is_cookie),
        # Cookies of Django, Java, PHP and ASP.NET. A `session_id` names a conversation.
        (r"sess(?:ion)?id$|(?:^|_)net_session_id$", is_unusual, is_unusual),
        # Those of Express, Flask, Rails and Laravel.
        (r"(?:^|_)(?:sid|sess|session)$", is_signed, is_signed),
        (rf"credentials?$|creds$|secrets$|{_STRONG_TOKENS}s$|^pass$", is_unusual, is_unusual),
        (rf"(?:^|_)(?:{_DATA_KEYS}_keys?|{_DATA_TOKENS}_token|boarding_pass)$", None, None),
        (rf"(?:^|_)(?:{_RECORD_KEYS}_keys?|sync_token)$|^keys?$", None, is_random),
        (r"(?:master|admin|app|client|consumer|auth|license)_?key$", is_unusual, is_unusual),
        (r"_keys?$|token$|_pass$|(?:^|_)pat$|jwt$|^bearer$", is_random, is_unusual),
        (r"key$", None, is_random),
        (_DESCRIPTION.pattern, None, None),
        (r"passw(?:or)?d_", is_random, is_unusual),
        (rf"(?:secret|{_STRONG_KEYS})_", is_random, is_random),
        (r"(?:^|_)(?:key|token)_", None, is_random),
    )
]
_INNER_SECRET = re.compile(r"(?i)pin|pass")
_INNER_VALUE = re.compile(r"(?i)value|new|old|current|")


@lru_cache(maxsize=4096)
def secret_test(name: str) -> Test | None:
    """What tells whether a value under `name` is a secret; None if none is."""
    if len(name) >= 100 or not _NAME_PART.search(name.lower()):
        return None
    words = _VARIANTS.sub("", _words(name))
    tests = next((tests for pattern, *tests in _RULES if pattern.search(words)), [None, None])
    test = tests[name.isupper()]
    is_weak = test in (None, is_random)
    if name.count(" ") > 2:  # a sentence, such as a question in a form
        return None if is_weak else is_unusual
    return is_unusual if _QUESTION.match(words) and not is_weak else test


def inner_test(outer: Test, key: str) -> Test | None:
    """The test of a part of a value whose own test is `outer`. An item of a list has no key."""
    if outer is is_signed:
        return None
    if _INNER_SECRET.fullmatch(key):
        return is_given
    if len(key) < 100 and _DESCRIPTION.search(_words(key)):
        return None
    if outer in (is_given, is_no_sentence) and _INNER_VALUE.fullmatch(key):
        return _is_one_word
    return is_unusual if outer in (is_given, is_no_path, is_no_sentence) else outer


def _is_one_word(value: str) -> bool:
    return is_given(value) and " " not in value


def _words(name: str) -> str:
    return "_".join(_WORD.findall(name)).lower()
