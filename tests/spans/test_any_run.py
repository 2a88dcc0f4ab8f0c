"""Other tracers write any shape in any field. Nothing here may crash on one."""

import json

from hypothesis import given
from hypothesis import strategies as st
from support.logs import T0

from tracetui.spans.analysis.error_origins import error_origin
from tracetui.spans.analysis.tool_calls.match import tool_spans
from tracetui.spans.diff import diff
from tracetui.spans.diff.report import diff_lines
from tracetui.spans.findings import check
from tracetui.spans.findings.budgets import Budgets, over_budget
from tracetui.spans.genai.replies import reply_message
from tracetui.spans.log.parse import read_line
from tracetui.spans.log.run_builder import RunBuilder
from tracetui.spans.model.json_codec import dumps
from tracetui.spans.model.span import KINDS, STATUSES
from tracetui.spans.path import path_taken
from tracetui.spans.path.diagram import diagram_lines
from tracetui.spans.path.mermaid import mermaid
from tracetui.spans.stats import Stats, measure
from tracetui.spans.stats.compare import compare
from tracetui.spans.stats.report import comparison_lines, stats_lines
from tracetui.spans.views.markdown import run_markdown, span_markdown

names = st.sampled_from(["a", "b", "__end__", "__start__", "", "\x1b[2J東\ud800"])
words = """a b role content tool_calls invalid_tool_calls name args id type messages action resume
parameters properties required enum items anyOf default minimum max_tokens text tool string"""
keys = st.sampled_from(words.split())
texts = st.sampled_from(['{"action": "a", "args": 1}', '{"tool": "a"', "[1", "1e999", "nan", "²"])
scalars = st.none() | st.booleans() | st.integers() | st.just(10**400) | names | keys | texts
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)
calls = st.lists(st.fixed_dictionaries({"name": names, "args": values, "id": scalars}), max_size=2)
fields = {
    "parent": st.sampled_from("0001234"),
    "end": st.integers(0, 9).map(lambda seconds: T0 + seconds * 10**6),
    "status": st.sampled_from(["ok"] * 4 + list(STATUSES)),
    "input": values,
    "output": values | st.fixed_dictionaries({"role": keys, "tool_calls": calls}),
    "params": values,
    "tools": values
    | st.lists(st.fixed_dictionaries({"name": names, "parameters": values}), max_size=2),
    "error": names | st.just("Recursion limit"),
    "usage": st.fixed_dictionaries({"input": st.integers(0, 9000), "output": st.integers(0, 9)}),
    "finish": st.just("length"),
    "step": st.integers(0, 3),
    "attempt": st.integers(0, 3),
    **dict.fromkeys(["next", "wrote", "dropped"], st.lists(names, max_size=2)),
}
required = {
    "name": names,
    "kind": st.sampled_from(["node", "model", "tool"] * 2 + list(KINDS)),
    "start": st.integers(0, 9).map(lambda seconds: T0 + seconds * 10**6),
}


@st.composite
def runs(draw):
    builder = RunBuilder("t")
    lines = draw(st.lists(st.fixed_dictionaries(required, optional=fields), min_size=1, max_size=8))
    for number, line in enumerate(lines):
        for record in read_line(json.dumps(line | {"id": str(number)}).encode()):
            builder.add(record)
    builder.settle(whole=True)
    return builder.run


@given(runs(), runs())
def test_every_report_takes_any_run(run, other):
    findings = [*check(run), *over_budget(run, Budgets(duration=1, tokens=1, model_calls=1))]
    for span in run.spans:
        calls = reply_message(span.output).calls
        assert len(tool_spans(run, span, calls)) == len(calls)
        assert error_origin(run, span).depth >= span.depth
    assert all(f.span in run.by_id and f.message.isprintable() for f in findings)
    assert diff(run, run).steps == []

    stats = Stats()
    stats.add(measure(run, cost=False))
    stats.add(measure(other, cost=False))
    assert sum(step.count for step in stats.steps()) == len(run.spans) + len(other.spans)

    difference, graphs = diff(run, other), path_taken(run)
    lines = stats_lines(stats) + comparison_lines(compare(stats, stats))
    lines += diff_lines(difference) + diagram_lines(graphs)
    assert all(line.text.isprintable() for line in lines)
    for text in (mermaid(graphs), run_markdown(run), span_markdown(run, run.root)):
        assert text.replace("\n", "").isprintable()
    assert json.loads(dumps([findings, difference, stats.steps()]))
