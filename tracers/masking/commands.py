"""Secrets in the arguments of commands."""

import re
from collections.abc import Iterator

from tracetui.tracers.masking.looks import is_given, is_no_path, is_unusual
from tracetui.tracers.masking.names import secret_test
from tracetui.tracers.masking.stretch import QUOTE, Candidate

# A short option holds a password only for some commands: `-p` is more often a port.
_COMMANDS = {
    "-p": re.compile(r"\b(?:mysql|mariadb|sshpass|login|mongo)"),
    "-a": re.compile(r"\b(?:redis|valkey)-cli"),
    "-P": re.compile(r"\b(?:sqlcmd|mosquitto)"),
}
_USER_OPTIONS = ("-u", "-U", "--user", "--proxy-user", "--auth")
_OPTION = re.compile(
    rf"""(?P<option>-(?<![^\s"']-)(?:-[\w-]{{1,60}}+|[paPuU]))
    (?P<gap>[ ]{{0,4}}+|=|{QUOTE},[ ]?(?={QUOTE}))
    (?:(?P<quote>{QUOTE})(?!,)(?P<quoted>(?:(?!(?P=quote)).){{0,512}}+)|(?P<bare>[^\s"'\\=][^\s"'\\]{{0,512}}+))
    """,
    re.VERBOSE,
)


def secret_in_argument(command: str, option: str, value: str) -> str | None:
    """The end of `value` that is secret, where it follows `option` in `command`."""
    if option in _USER_OPTIONS and ":" in value:
        password = value.partition(":")[2]
        is_login = "curl" in command or option == "--auth" or is_unusual(password)
        return password if is_login and is_given(password) else None
    if value.startswith("-") or not is_no_path(value):
        return None
    if option in _COMMANDS:
        return value if _COMMANDS[option].search(command) and not value.isdigit() else None
    test = secret_test(option) if option.startswith("--") else None
    return value if test and test(value) else None


def command_candidates(text: str) -> Iterator[Candidate]:
    for match in _OPTION.finditer(text):
        option, part = match["option"], "quoted" if match["quote"] else "bare"
        start, end = match.span(part)
        command = text[max(0, match.start() - 160) : match.start()].rpartition("\n")[2]
        if _is_prompted(match, command) or not _may_take_secret(command, option):
            continue
        secret = secret_in_argument(command, option, match[part])
        yield Candidate(start, end, [(end - len(secret), end)] if secret else [])


def _may_take_secret(command: str, option: str) -> bool:
    if option in _COMMANDS:
        return bool(_COMMANDS[option].search(command))
    return option in _USER_OPTIONS or secret_test(option) is not None


def _is_prompted(match: re.Match[str], command: str) -> bool:
    """MySQL's password touches its `-p`. What follows a space is the database."""
    return match["option"] == "-p" and bool(match["gap"]) and "mysql" in command
