import pytest
from support.logs import span, write
from support.stories import SUMMARY, trace_chat, trace_planner

from tracetui.spans import load
from tracetui.spans.display.row_notes import row_note
from tracetui.spans.display.tree_rows import outline


def labels(run):
    rows = outline(run)
    return [
        "".join(text for text, part in rows.label(each) if part != "wrote")
        + f"  {row_note(run, each, each.values.decode)}".rstrip()
        for each in rows.spans[1:]
    ]


def test_a_turn_with_five_middleware_reads_as_if_it_had_none(path):
    first, second, *_, last = load(trace_chat(path))
    assert [label for label in labels(first) if "Middleware" not in label] == [
        "model → tools",
        "gpt-4o-mini  calls get_order",
        "tools → model",
        "get_order  A17",
        "model ×2 → END",
        'gpt-4o-mini  "The lamp is on its way."',
    ]
    assert labels(second)[0] == "PIIMiddleware[email].before_model → model"
    assert f'gpt-4o-mini  summary "{SUMMARY}"' in labels(last)


def test_a_subagent_says_what_it_was_asked(path):
    (run,) = load(trace_planner(path))
    assert {'rail  "Find a train."', "gpt-4o-mini  calls task ×2"} <= set(labels(run))


@pytest.mark.parametrize(
    ("fields", "is_shown"),
    [
        ({"wrote": []}, False),
        ({}, False),
        ({"wrote": ["turns"], "output": {"turns": 3}}, False),
        ({"wrote": ["calls"], "output": {"calls": {"search": 3}}}, False),
        ({"wrote": ["run_model_call_count"]}, False),
        ({"wrote": ["tier"]}, True),
        ({"wrote": ["tier"], "output": {"tier": "gold"}}, True),
        ({"wrote": ["blocked"], "output": {"blocked": True}}, True),
        ({"wrote": ["jump_to"], "output": {"update": {"jump_to": "end"}}}, True),
        ({"output": {"messages": ["Stop."]}}, True),
        ({"wrote": [], "dropped": ["typo"]}, True),
        ({"wrote": [], "error": "Boom"}, True),
        ({"wrote": [], "took": 80}, True),
    ],
)
def test_only_a_hook_that_did_something_has_a_row(path, fields, is_shown):
    hook = span("Guard.before_model", "graph", kind="node", **fields)
    (run,) = load(write(path, span("graph", took=100, kind="graph"), hook))
    assert len(outline(run)) == 1 + is_shown and len(outline(run, helpers=True)) == 2
