"""The query language of `/`, `f`, `tracetui search` and `--where`; see `docs/commands.md`."""

import operator
import re
from collections.abc import Callable
from fnmatch import translate
from typing import Any

from msgspec import Struct

from tracetui.spans.model.errors import InputError
from tracetui.spans.model.ids import bare_id
from tracetui.spans.model.span import KINDS, STATUSES, TEST_OUTCOMES
from tracetui.spans.search.prefilter import fold

STEP_FIELDS = ("kind", "name", "model", "wrote", "next", "id")
"""With one of these, a query is about steps; without, it describes a run as a whole."""
_COUNTS = {"": 1, "k": 1e3, "m": 1e6}
_UNITS: dict[str, dict[str, float]] = {
    "duration": {"us": 1, "µs": 1, "ms": 1e3, "s": 1e6, "m": 6e7, "min": 6e7, "h": 3.6e9},
    "tokens": _COUNTS,
    "errors": _COUNTS,
    "cost": {"": 1},
}
NUMBER_FIELDS = tuple(_UNITS)
_FIELDS = (*STEP_FIELDS, "status", "thread", "run", "test", *NUMBER_FIELDS)
_EXAMPLES = {"duration": "2s or 300ms", "tokens": "1000 or 2k", "errors": "0", "cost": "0.05"}
_CHOICES = {"kind": KINDS, "status": STATUSES, "test": TEST_OUTCOMES}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
}
_OPERATORS = {
    "AND": "all parts must match anyway",
    "OR": "a term takes several values, as in kind:tool,model",
    "NOT": "a leading - negates, as in -status:ok",
}
_PIECE = re.compile(
    r"""(?P<negated>-(?=[^\s\d]))?
    (?:(?P<field>[A-Za-z]+(?:\.[^\s:<>=!"]+)?)(?P<sign>:?[<>]=?|[!=]?=|:))?
    (?:"(?P<quoted>(?:[^"\\]|\\.)*)(?P<closed>"?)|(?P<bare>\S*))""",
    re.VERBOSE,
)


class Term(Struct, frozen=True):
    """A test of one field, such as `kind:tool` or `duration>2s`."""

    field: str
    accepts: Callable[[Any], object]
    """Takes a number or folded text, as the field has it."""
    negated: bool
    literal: str | None = None
    """The one text that passes, if there is just one."""

    @property
    def is_meta(self) -> bool:
        return self.field.startswith("meta.")


class Query(Struct, frozen=True):
    """A span or a run matches if it has all `words`, none of `without`, and passes all `terms`."""

    words: tuple[str, ...] = ()
    """Words and phrases, folded."""
    without: tuple[str, ...] = ()
    terms: tuple[Term, ...] = ()
    every: bool = False
    """Whether a single word finds every span that holds it, and not only where it first appears."""

    @property
    def tests_text(self) -> bool:
        """Whether it looks at any text of the traced program's."""
        textless = (*_CHOICES, *NUMBER_FIELDS, "run", "id")
        return bool(self.words or self.without) or any(t.field not in textless for t in self.terms)

    def uses(self, *fields: str) -> bool:
        return any(term.field in fields for term in self.terms)


def parse(text: str, *, every: bool = False) -> Query:
    """Raises `InputError`, saying what is wrong and how to put it right."""
    words: list[str] = []
    without: list[str] = []
    terms = []
    for piece in _PIECE.finditer(text):
        field, sign, value = piece["field"] or "", piece["sign"] or "", _value(piece)
        negated = bool(piece["negated"])
        _refuse_slips(piece[0], text[piece.end() :])
        if _is_term(field, sign, value):
            terms.append(_term(field, sign, value, negated, listed=not piece["closed"]))
        elif word := field + sign + value:
            (without if negated else words).append(fold(word))
    return Query(tuple(words), tuple(without), tuple(terms), every)


def _value(piece: re.Match[str]) -> str:
    if piece["quoted"] is None:
        return piece["bare"]
    if not piece["closed"]:
        raise InputError(f"the quote in {piece[0]} is not closed")
    return re.sub(r'\\(["\\])', r"\1", piece["quoted"])


def _is_term(field: str, sign: str, value: str) -> bool:
    """`ValueError:`, a URL and `x=1` are words. `knd:tool` is a term, with a mistake in it."""
    is_word = not field or not value or value[0] in "/\\" or sign.endswith("=")
    return _is_field(field) or not is_word


def _refuse_slips(piece: str, rest: str) -> None:
    """Other languages' habits would pass for words, and find nothing with no reason given."""
    if _is_field(piece) and (spaced := re.match(r"\s+([<>]=?|!?=|:)\s*(\S*)", rest)):
        raise InputError(f"a term has no spaces: write {piece}{spaced[1]}{spaced[2]}")
    if piece in _OPERATORS and rest.strip():
        raise InputError(f'there is no {piece}: {_OPERATORS[piece]}; for the word, write "{piece}"')


def _is_field(field: str) -> bool:
    return field.lower() in _FIELDS or field.startswith("meta.")


def _term(field: str, sign: str, value: str, negated: bool, *, listed: bool) -> Term:
    written = field + sign + value
    if not _is_field(field):
        hint = _hint(field, (*_FIELDS, "meta.KEY"))
        raise InputError(f'no field {field!r}{hint}; for the text, write "{written}"')
    if not value:
        raise InputError(f"{written} needs a value, with no space before it")
    field = field if field.startswith("meta.") else field.lower()
    negated ^= sign == "!="
    sign = "=" if sign in (":", "==", "!=") else sign.lstrip(":")
    if field in _UNITS:
        limit, compare = parse_amount(field, value), _COMPARISONS[sign]
        return Term(field, lambda number: compare(number, limit), negated)
    if sign != "=":
        raise InputError(f"{field} is text, so {sign} does not apply; write {field}:{value}")
    return _text_term(field, fold(value).split(",") if listed else [fold(value)], negated)


def _text_term(field: str, choices: list[str], negated: bool) -> Term:
    for choice in choices:
        if field in _CHOICES and choice not in _CHOICES[field]:
            by_id = "; for a test's id, write meta.test:*NAME*" * (field == "test")
            raise InputError(f"no {field} {choice!r}{_hint(choice, _CHOICES[field])}{by_id}")
    if field == "run":
        choices = list(map(bare_id, choices))
    before = "*" if field in ("run", "id") else ""  # as everywhere, an id's end is enough
    patterns = [translate(before + re.sub(r"[?[]", r"[\g<0>]", choice)) for choice in choices]
    literal = choices[0] if len(choices) == 1 and "*" not in choices[0] else None
    return Term(field, re.compile("|".join(patterns)).match, negated, literal)


def parse_amount(field: str, value: str) -> float:
    """`2s` as a duration in microseconds, `1.5k` as tokens, `$0.05` as a cost."""
    match = re.fullmatch(r"\$?(\d[\d,_]*\.?\d*|\.\d+)(\D*)", value.lower())
    if match is None or match[2] not in _UNITS[field]:
        raise InputError(f"{value!r} is no {field}; write it like {_EXAMPLES[field]}")
    amount = float(re.sub("[,_]", "", match[1])) * _UNITS[field][match[2]]
    return amount if field == "cost" else round(amount, 3)  # 1.1 * 1e6 is not 1100000


def _hint(given: str, known: tuple[str, ...]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(given.lower(), known, n=1)
    return f" (did you mean {close[0]}?)" if close else f" (there are {', '.join(known)})"
