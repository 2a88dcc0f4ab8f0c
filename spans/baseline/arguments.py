"""What the arguments of a call mean, apart from their wording, order, form and made-up ids."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from itertools import pairwise
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from tracetui.spans.analysis.tool_calls.arguments import is_hidden, leaves, meaning_of, opened
from tracetui.spans.analysis.tool_calls.effects import words_in
from tracetui.spans.diff.volatile_values import Noise
from tracetui.spans.model.run import Run

_TEXT_NAMES = frozenset(
    """body caption comment content description explanation memo message msg note notes prompt
    query question reason reply subject summary text title""".split()  # noqa: SIM905
)
_WORD = re.compile(r"[^\W_]+")
_LONG_ID = re.compile(r"[\w-]{16,}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# A second line, or a stretch of a script that has no spaces between its words.
_PROSE = re.compile(r"\n|[\u0e00-\u0eff\u3000-\u9fff].{5}")
_PLACEHOLDERS = ("", "null", "None", "N/A", "TBD")
_LONGEST_NAME = 6  # words
_DEEPEST = 20


class Argument(Struct, frozen=True):
    """The values at one path of a call's arguments. Those of a list count as a set."""

    shown: Any
    forms: frozenset[Hashable]
    """Two arguments mean the same if they have a form in common."""
    is_wording: bool = False
    """Whether it is free text, for which any other words will do."""
    is_optional: bool = False
    """Whether a call without it does the same."""
    is_date: bool = False


Arguments = dict[str, Argument]
"""By path, such as `flights.date`."""


class ArgumentReader:
    """Reads the calls of one run, in order. It must `see` what the run learns between them."""

    def __init__(self, run: Run, lasting_ids: frozenset[str]) -> None:
        """`lasting_ids` are known from other runs, so they were not made up for this one."""
        self.long_ids: set[str] = set()
        self._lasting_ids = lasting_ids
        self._noise = replace(Noise.of(run, run), same_process=False)
        self._today = datetime.fromtimestamp(run.start / 1e6, UTC).date()
        self._words: set[str] = set()
        self._word_pairs: set[tuple[str, str]] = set()
        self._created: set[str] = set()
        self._unread: list[tuple[Any, bool]] = []

    def see(self, value: Any, *, is_created: bool = False) -> None:
        """`is_created` for the result of a write, where a new id is that of a new record."""
        self._unread.append((value, is_created))

    def read(self, given: Any, schema: dict[str, Any]) -> Arguments:
        self._catch_up()
        values: dict[str, list[Any]] = defaultdict(list)
        for path, leaf in _paths(given, schema, "", 0):
            values[path].append(leaf)
        arguments = {path: self._argument(path, each) for path, each in values.items()}
        return {path: argument for path, argument in arguments.items() if argument}

    def _catch_up(self) -> None:
        """Put off until a write, as results are large and many runs only read."""
        for value, is_created in self._unread:
            text = " ".join(map(str, leaves(value, keys=True)))
            words = _WORD.findall(text.casefold())
            if is_created:
                self._created.update(word for word in words if word not in self._words)
            self._words.update(words)
            self._word_pairs.update(pairwise(words))
            self.long_ids.update(_LONG_ID.findall(text))
        self._unread.clear()

    def _argument(self, path: str, values: list[Any]) -> Argument | None:
        shown = values[0] if len(values) == 1 else values
        texts = [value for value in values if isinstance(value, str)]
        if texts and not _TEXT_NAMES.isdisjoint(words_in(path)[-1:]):
            return self._quotation(shown, texts)
        is_wording = any(map(self._is_wording, texts))
        plain = frozenset(map(_plain, values))
        steady = frozenset(self._steady(path, value) for value in values)
        is_date = all(_DATE.match(str(value)) for value in values)
        return Argument(shown, frozenset([plain, steady]), is_wording, is_wording, is_date)

    def _quotation(self, shown: Any, texts: list[str]) -> Argument | None:
        """A title or a subject that was copied from somewhere picks a thing out, like a name."""
        if not all(_is_short(text) and self._is_copied(text) for text in texts):
            return None
        words = frozenset(_WORD.findall(" ".join(texts).casefold()))
        return Argument(shown, words, is_optional=True)

    def _is_wording(self, text: str) -> bool:
        if is_hidden(text) or not _is_short(text):
            return True
        words = text.split()
        is_name = len(words) < 2 or not any(word.islower() for word in words)
        return not (is_name or self._is_copied(text))

    def _is_copied(self, text: str) -> bool:
        """Whether it is a phrase that the run has seen. A whole sentence is wording even so."""
        words = _WORD.findall(text.casefold())
        is_known = bool(words) and text[-1] not in ".!?" and self._words.issuperset(words)
        return is_known and self._word_pairs.issuperset(pairwise(words))

    def _steady(self, path: str, value: Any) -> Hashable:
        """The form that it would also have on another day, with other new ids."""
        if type(value) is str and value in self._lasting_ids:
            return _plain(value)
        if (blanked := self._noise.blank(value)) != value:
            return "volatile", blanked
        if type(value) is str and _DATE.match(value):
            with suppress(ValueError):
                return date.fromisoformat(value[:10]) - self._today, value[11:]
        return "volatile" if self._is_new_id(path, value) else _plain(value)

    def _is_new_id(self, path: str, value: Any) -> bool:
        is_id = words_in(path)[-1:] in (["id"], ["ids"], ["number"], ["key"])
        if not is_id and isinstance(meaning_of(value), float):
            return False
        words = _WORD.findall(str(value).casefold())
        return any(word in self._created and not word.isalpha() for word in words)


def _paths(value: Any, schema: Any, path: str, depth: int) -> Iterator[tuple[str, Any]]:
    """Each scalar with its path, but for those that are empty or the schema's default."""
    schema = schema if isinstance(schema, dict) else {}
    value = opened(value)
    if _is_default(value, schema) or depth > _DEEPEST:
        return
    if isinstance(value, dict):
        properties = schema.get("properties")
        for key, item in value.items():
            inner = properties.get(key) if isinstance(properties, dict) else None
            yield from _paths(item, inner, f"{path}.{key}" if path else key, depth + 1)
    elif isinstance(value, list):
        for item in value:
            yield from _paths(item, schema.get("items"), path, depth + 1)
    else:
        yield path, value


def _is_default(value: Any, schema: dict[str, Any]) -> bool:
    default = schema.get("default")
    if isinstance(value, str) and value in _PLACEHOLDERS:
        return True
    return value in (None, default) or (value is False and default is None)


def _is_short(text: str) -> bool:
    return len(text.split(None, _LONGEST_NAME)) <= _LONGEST_NAME and not _PROSE.search(text[:400])


def _plain(value: Any) -> Hashable:
    """Equal for `4`, `4.0` and `"4"`, for two spellings of one time, and in any case."""
    meaning = meaning_of(value)
    if isinstance(meaning, float) and not math.isfinite(meaning):  # `Nan` is a name
        return str(meaning)
    if isinstance(meaning, str) and " " in meaning:
        return " ".join([word.rstrip(".,") for word in meaning.removeprefix("the ").split()])
    return meaning
