"""Secrets in the arguments of commands."""

import re
from collections.abc import Iterator

from tracetui.tracers.masking.lazy_pattern import lazy_pattern
from tracetui.tracers.masking.looks import Test, is_given, is_no_path, is_unusual
from tracetui.tracers.masking.names import secret_test
from tracetui.tracers.masking.stretch import QUOTE, Candidate

# A short option holds a password only for some commands: `-p` is more often a port.
_COMMANDS = {
    "-p": lazy_pattern(r"\b(?:mysql|mariadb|sshpass|login|mongo)"),
    "-b": lazy_pattern(r"\bcurl"),
    "-a": lazy_pattern(r"\b(?:redis|valkey)-cli"),
    "-P": lazy_pattern(r"\b(?:sqlcmd|mosquitto)"),
}
_USER_OPTIONS = ("-u", "-U", "--user", "--proxy-user")
_HTTPIE = lazy_pattern(r"\b(?:https?|xhs?)(?![\w:/.-])")
_SAMBA = lazy_pattern(r"\b(?:smb[a-z]+|rpcclient|samba-tool|winexe|net (?:rpc|ads))\b")
_OPTION = lazy_pattern(
    rf"""(?P<option>-(?<![^\s"']-)(?:-[\w-]{{1,60}}+|[abpPuU]))
    (?P<gap>[ ]{{0,4}}+|=|{QUOTE},[ ]?(?={QUOTE}))
    (?:(?P<quote>{QUOTE})(?!,)(?P<quoted>(?:(?!(?P=quote)).){{0,512}}+)
      |(?P<bare>(?:\w++\\{{1,4}}+(?=[\w.-]++%))?  # a Windows domain
        [^\s"'\\=][^\s"'\\]{{0,512}}+))
    """,
    re.VERBOSE,
)


def secret_in_argument(command: str, option: str, value: str) -> str | None:
    """The end of `value` that is secret, where it follows `option` in `command`."""
    if _takes_login(command, option):
        return _password_of_user(command, option, value) if is_given(value) else None
    if value.startswith("-") or not is_no_path(value):
        return None
    test = _is_no_port_or_file if _takes_password(command, option) else _test_of(option)
    return value if test and test(value) else None


def _password_of_user(command: str, option: str, value: str) -> str | None:
    """In `-u user:password`, or Samba's `user%password`. To Docker, it is a user and a group."""
    is_samba, is_httpie = bool(_SAMBA.search(command)), option not in _USER_OPTIONS
    _, separator, password = value.partition("%" if is_samba else ":")
    if is_httpie and not separator:  # a bearer token
        return value if is_unusual(value) else None
    is_login = is_samba or is_httpie or "curl" in command or is_unusual(password)
    return password if is_login and is_given(password) else None


def _takes_login(command: str, option: str) -> bool:
    return option in _USER_OPTIONS or (option in ("-a", "--auth") and bool(_HTTPIE.search(command)))


def _takes_password(command: str, option: str) -> bool:
    return option in _COMMANDS and bool(_COMMANDS[option].search(command))


def _test_of(option: str) -> Test | None:
    return secret_test(option) if option.startswith("--") else None


def _is_no_port_or_file(value: str) -> bool:
    return not (value.isdigit() or value.endswith((".txt", ".jar")))


def command_candidates(text: str) -> Iterator[Candidate]:
    for match in _OPTION.finditer(text):
        option, part = match["option"], "quoted" if match["quote"] else "bare"
        start, end = match.span(part)
        command = text[max(0, match.start() - 160) : match.start()].rpartition("\n")[2]
        may_be_secret = (
            _takes_login(command, option) or _takes_password(command, option) or _test_of(option)
        )
        if not may_be_secret or _is_no_value(match, command):
            continue
        secret = secret_in_argument(command, option, match[part])
        yield Candidate(start, end, [(end - len(secret), end)] if secret else [])


def _is_no_value(match: re.Match[str], command: str) -> bool:
    """MySQL's password touches its `-p`, and a long option's value does not touch it."""
    if match["gap"]:
        return match["option"] == "-p" and "mysql" in command
    return match["option"].startswith("--")
