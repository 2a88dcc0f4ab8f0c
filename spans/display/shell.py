"""A command as one printable line, to paste into the user's shell."""

import re
import shlex
from collections.abc import Iterable
from functools import cache

from tracetui.spans.model.system import users_shell

_BARE_ON_WINDOWS = re.compile(r"(?!-[^-].*[.:])[\w./\\:+=-]+")  # PowerShell splits `-a.b` in two
_shell = cache(users_shell)


def command_line(words: Iterable[str], shell: str | None = None) -> str:
    """A control character would act as it is pasted, even between quotes, so it is spelled out."""
    quote = _QUOTING.get(shell or _shell(), _for_posix)
    return " ".join(map(quote, words))


def _for_posix(word: str) -> str:
    if word.isprintable():
        return shlex.quote(word)
    return "$'" + "".join(map(_in_octal, word)) + "'"


def _in_octal(character: str) -> str:
    if character.isprintable() and character not in "\\'!":
        return character
    is_raw_byte = "\udc80" <= character <= "\udcff"
    data = character.encode(errors="surrogateescape" if is_raw_byte else "surrogatepass")
    return "".join([f"\\{byte:03o}" for byte in data])


def _for_pwsh(word: str) -> str:
    """PowerShell takes typographic quotes for plain ones."""
    if _BARE_ON_WINDOWS.fullmatch(word):
        return word
    if word.isprintable():
        return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
    escaped = re.sub('[`$"“”„]', r"`\g<0>", word)
    return '"' + "".join(map(_as_char, escaped)) + '"'


def _as_char(character: str) -> str:
    if character.isprintable():
        return character
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    return "".join([f"$([char]0x{unit})" for unit in units])


def _for_powershell(word: str) -> str:
    """Version 5 drops an empty word, and hands a program its words without escaping them."""
    return _for_pwsh(_escaped(word, is_quoted=" " in word) if word else '""')


def _for_cmd(word: str) -> str:
    """It has no way to spell a control character."""
    if _BARE_ON_WINDOWS.fullmatch(word):
        return word
    text = "".join([character if character.isprintable() else "?" for character in word])
    quoted = f'"{_escaped(text, is_quoted=True)}"'
    # Between quotes only these are still read. Then every sign gets a caret, the quotes too.
    return re.sub('["%!^&|<>()]', r"^\g<0>", quoted) if {*text} & {*'"%!'} else quoted


def _escaped(word: str, *, is_quoted: bool) -> str:
    """A Windows program takes backslashes for escapes only where they lead up to a quote."""
    word = re.sub(r'(\\*)"', r'\1\1\\"', word)
    return re.sub(r"\\+\Z", r"\g<0>\g<0>", word) if is_quoted else word


_QUOTING = {"pwsh": _for_pwsh, "powershell": _for_powershell, "cmd": _for_cmd}
