"""Arguments against a tool's schema."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.openai_mock import openai_mock

from tracetui.spans.findings.json_schema import violations

DEFINITIONS = {"Seat": {"type": "object", "required": ["row"]}}


def said(rule, value):
    schema = {"type": "object", "properties": {"x": rule}, "$defs": DEFINITIONS}
    return [fault.text for fault in violations({"x": value}, schema)]


@pytest.mark.parametrize(
    ("rule", "good", "bad", "words"),
    [
        ({"type": "integer"}, "3", 2.5, "x is 2.5, not of type integer"),
        ({"type": "BOOLEAN"}, "yes", "maybe", 'x is "maybe", not of type BOOLEAN'),
        ({"enum": [1, 2]}, "2", 3, "x is 3, not one of 1 and 2"),
        ({"const": "eco"}, None, "first", 'x is "first", which fails const "eco"'),
        (
            {"pattern": "^[A-Z]+$"},
            "[secret:a1f3]",
            "os",
            'x is "os", which fails pattern "^[A-Z]+$"',
        ),
        ({"minItems": 1}, [0], [], "x is [], which fails minItems 1"),
        ({"type": "number", "minimum": 1}, "3", 0, "x is 0, below the minimum of 1"),
        ({"exclusiveMinimum": 0}, 1, 0, "x is 0, which fails exclusiveMinimum 0"),
        ({"items": {"$ref": "#/$defs/Seat"}}, [{"row": 1}], [{}], "x[0].row is missing"),
        (
            {"oneOf": [{"type": "number"}, {"type": "string"}]},
            "1",
            [],
            "x is [], not of type number",
        ),
    ],
)
def test_what_fits_and_what_does_not(rule, good, bad, words):
    assert (said(rule, good), said(rule, bad)) == ([], [words])


@pytest.mark.parametrize(
    "rule", [{"pattern": r"(?=a)"}, {"type": "text"}, {"$ref": "#/properties/x"}, {"enum": 3}, 7]
)
def test_a_rule_that_cannot_be_checked_passes(rule):
    assert said(rule, "1") == []


WORDS = """x type string integer properties required items enum const anyOf oneOf allOf not $ref #
$schema $id minimum minItems pattern additionalProperties ("""
words = st.sampled_from(WORDS.split())
anything = st.recursive(
    st.none() | st.booleans() | st.integers(0, 3) | words,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=3),
    max_leaves=8,
)


@given(anything, st.dictionaries(words, anything, max_size=3))
def test_any_schema_gives_at_most_a_few_faults(value, schema):
    assert len(violations(value, schema)) <= 3


def test_a_reference_is_not_fetched():
    with openai_mock() as server:
        server.verify_request = lambda *request: server.posted.append(request)
        assert said({"$ref": f"{server.url}/seat.json"}, "1") == []
    assert server.posted == []


def test_calls_that_plainly_fit_do_not_import_the_validator(demo):
    code = "import sys, tracetui.spans as s; [run.findings for run in s.load(sys.argv[1])]"
    code += "; sys.exit('jsonschema' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, demo]).returncode == 0


def test_a_pattern_that_backtracks_is_checked_at_once():
    text, pattern = "a" * 64 + "!", "^(a+)+$"
    assert "fails pattern" in said({"pattern": pattern}, text)[0]
    keyed = {"patternProperties": {pattern: {"type": "integer"}}}
    for others in ("additionalProperties", "unevaluatedProperties"):
        rule = keyed | {others: {"type": "string"}}
        assert said(rule, {text: "any", "aa": "no"}) == ['x.aa is "no", not of type integer']


def test_options_that_multiply_are_given_up_on():
    forks = {str(n): {"anyOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(40)}
    schema = {"$defs": forks | {"40": {"type": "array"}}, "$ref": "#/$defs/0"}
    assert violations({}, schema) == []
