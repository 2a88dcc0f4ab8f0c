"""A run, or the runs of a thread, as a conversation in which each message comes once."""

from collections import defaultdict
from collections.abc import Generator, Iterable
from typing import Any

from tracetui.spans.analysis.context import RunContext
from tracetui.spans.analysis.file_changes import file_changes
from tracetui.spans.analysis.tool_calls.requests import ToolRequest
from tracetui.spans.display import units
from tracetui.spans.display.labels import rerun_of, stop_line
from tracetui.spans.display.middleware import is_summarizing
from tracetui.spans.display.row_notes import is_subagent
from tracetui.spans.findings import Finding
from tracetui.spans.genai.messages import read_message
from tracetui.spans.genai.replies import reply_message
from tracetui.spans.genai.types import Message, ToolCall
from tracetui.spans.model.ids import short_id
from tracetui.spans.model.input_preview import question_in
from tracetui.spans.model.run import Run
from tracetui.spans.model.span import Span
from tracetui.spans.views.transcript.entries import Entry, as_words, words_of
from tracetui.spans.views.transcript.history import History
from tracetui.spans.views.transcript.messages import Teller, messages_in

__all__ = ["Entry", "History", "transcribe", "transcript"]

_PLAIN_NODES = ("model", "agent")
"""The prebuilt agents' names for the node that calls the model, which tell nothing."""
_UNNAMED_GRAPH = "LangGraph"
_SPANS_A_STEP = 200


def transcript(
    run: Run, findings: Iterable[Finding], history: History | None = None
) -> list[Entry]:
    """For a thread, pass each of its runs in turn with one `history`."""
    walk = _Walk(run, findings, history or History())
    for _ in walk.steps():
        pass
    return walk.entries


def transcribe(
    run: Run, findings: Iterable[Finding], history: History
) -> Generator[float, None, list[Entry]]:
    """As `transcript`, but it yields the share that is done every so often."""
    walk = _Walk(run, findings, history)
    yield from walk.steps()
    return walk.entries


class _Walk(Teller):
    """Goes down the tree, so that agents which ran side by side are told one after the other."""

    def __init__(self, run: Run, findings: Iterable[Finding], history: History) -> None:
        super().__init__(history)
        self._run, self._context = run, RunContext(run)
        self._findings: dict[str, list[Finding]] = defaultdict(list)
        for finding in findings:
            self._findings[finding.span].append(finding)
        repeats = set(run.calls.repeats)
        self._replies = {
            span: reply for span, reply in self._context.replies if span not in repeats
        }
        self._requests: dict[Span, list[ToolRequest]] = defaultdict(list)
        for request in self._context.requests:
            self._requests[request.model].append(request)
        self._calls = set(run.calls.models).union(self._replies)
        self._left: set[Span] = set()
        self._is_opened = self._has_state = False
        self._question: Any = None

    def steps(self) -> Generator[float, None, None]:
        run = self._run
        self.add("run", run.root, _heading(run))
        pending: list[tuple[Span, int | None]] = [(root, None) for root in reversed(run.roots)]
        visits = 0
        while pending:
            span, depth_to_restore = pending.pop()
            if depth_to_restore is None:
                pending.append((span, self.depth))
                pending += [(child, None) for child in reversed(span.children)]
                self._enter(span)
            else:
                self.depth = depth_to_restore
                self._leave(span)
            if not (visits := visits + 1) % _SPANS_A_STEP:
                yield visits / len(run.by_id) / 2

    def _enter(self, span: Span) -> None:
        if self._is_tool(span):
            self._call(span)
            self.depth += 1
        elif span in self._calls:
            self._prompt(span)
        elif span.kind == "node":
            self._first_state(span)
        elif span.kind != "model" and not self._is_opened:
            self._open(span)
        elif span.kind == "graph":
            self._inner_graph(span)

    def _leave(self, span: Span) -> None:
        if self._is_tool(span):
            self._result(span)
        elif span in self._calls:
            self._reply(span)
        elif span.kind == "node":
            self.written(span, messages_in(span.output))
            self._files(span)
        elif span.id in self._run.tops and span.raw_output and span.kind != "model":
            self._output(span)
        if span.status == "interrupted":
            self._pause(span)
        self._left.add(span)
        self._tell_findings(span)

    def _tell_findings(self, span: Span) -> None:
        """Those of a model wait for the first call that it asked for, which they may be about."""
        findings = self._findings.pop(span.id, [])
        requests = self._requests.get(span, ()) if span.kind == "model" else ()
        tool = next((request.spans[0] for request in requests if request.spans), None)
        if tool is not None and tool not in self._left:
            self._findings[tool.id][:0] = findings
            return
        told = f": {span.error}" if span.error and self._is_tool(span) else ""
        for finding in findings:
            about = self._run.by_id[finding.span]
            self.add(finding.level, about, finding.message.replace(told, ""), finding.rule)

    def _is_tool(self, span: Span) -> bool:
        if span.kind not in ("tool", "retriever"):
            return span in self._context.request_of
        outer = self._context.enclosing(span, "tool")
        return outer is None or outer.name != span.name

    def _open(self, span: Span) -> None:
        """What the run was asked. A function around a graph may leave that to the graph."""
        given = span.input
        if values := messages_in(given):
            self.given(span, values)
        elif isinstance(given, dict) and "resume" in given:
            self.add("resume", span, as_words(given["resume"]))
        elif question := question_in(given):
            self.history.add_text(question)
            self.add("user", span, question)
        self._is_opened = span.kind == "graph" or len(self.entries) > 1

    def _first_state(self, node: Span) -> None:
        """The history that a checkpoint gave the run, which a hook may write again whole."""
        if not self._has_state:
            self._has_state = True
            self.sent(node, messages_in(node.input), user="user")

    def _inner_graph(self, graph: Span) -> None:
        if is_subagent(self._run, graph):
            self.add("subagent", graph, title=graph.name)
        elif graph.name != _UNNAMED_GRAPH:
            self.depth += 1
            self.add("subgraph", graph, title=graph.name)
        self.sent(graph, messages_in(graph.input), user="user")

    def _prompt(self, model: Span) -> None:
        if is_summarizing(self._run, model):
            return
        prompt = model.input
        values = messages_in(prompt) or ([prompt] if isinstance(prompt, str) else [])
        if self._is_opened or len(self.entries) > 1:
            self.sent(model, values)
        else:
            self.given(model, values)
        self._is_opened = True

    def _reply(self, model: Span) -> None:
        partial = model.partial_output
        reply = self._replies.get(model) or (reply_message(partial) if partial else None)
        if reply is not None and is_summarizing(self._run, model):
            self.history.summary = reply.text.strip()
            self.add("summary", model, reply.text)
        elif reply is not None:
            node = self._context.enclosing(model, "node", "tool")
            is_named = node is not None and node.kind == "node" and node.name not in _PLAIN_NODES
            self.reply(model, reply, node.name if node and is_named else "")
            self._calls_not_run(model, reply)
        if model.status == "running":
            self.add("running", model, "replying…" if partial else "waiting for the model…")

    def _calls_not_run(self, model: Span, reply: Message) -> None:
        """The others are told where they ran, each with its result."""
        requests = iter(self._requests.get(model, ()))
        for call in reply.calls:
            request = next(requests, None) if call.name and not call.error else None
            if request is None or not request.spans:
                self.call(model, call)

    def _call(self, tool: Span) -> None:
        self._is_opened = True
        request = self._context.request_of.get(tool)
        if request is not None and request.model.kind == "model":
            if tool is request.spans[0]:
                self.call(tool, ToolCall(request.id, request.name, request.args))
        elif tool.call_id is None or tool.call_id not in self.history.unanswered:
            self.call(tool, ToolCall(tool.call_id, tool.name, tool.input), by_model=False)

    def _result(self, tool: Span) -> None:
        if tool.status == "running":
            self.add("running", tool, f"running {stop_line(tool, with_code=True)}".rstrip())
        if tool.status not in ("ok", "error"):
            return
        request = self._context.request_of.get(tool)
        self.history.unanswered.pop(request.id if request else tool.call_id, None)
        if tool.error or not tool.raw_output:
            text = tool.error or "(not in the log)"
            self.result(tool, tool.name, text, failed=tool.status == "error")
            return
        output = tool.output
        answer = read_message((messages_in(output) or [output])[-1])
        text = words_of(answer) if answer.role else as_words(output)
        self.result(tool, tool.name, text, failed=answer.failed)

    def _files(self, node: Span) -> None:
        """A subagent's files are written again by the node that called it."""
        for change in file_changes(self._run, node):
            if self.history.files.get(change.path) != hash(change.after):
                self.history.files[change.path] = hash(change.after)
                self.add("file", node, "\n".join(change.diff()), f"{change.verb} {change.path}")

    def _output(self, root: Span) -> None:
        """What a run gave back, unless that is its conversation or was said in it."""
        output = root.output
        if values := messages_in(output):
            if not root.children:
                self.written(root, values)
        elif isinstance(output, dict):
            has_text = self.history.has_text
            new = {k: v for k, v in output.items() if not (isinstance(v, str) and has_text(v))}
            self.say("output", root, as_words(new) if new else "")
        elif output is not None:
            self.say("output", root, as_words(output))

    def _pause(self, span: Span) -> None:
        """Each graph around the step that asked is paused too, and may repeat its question."""
        if span.raw_interrupt and (question := span.interrupt) != self._question:
            self._question = question
            self.add("pause", span, _question_text(question))
        elif span is self._run.root and self._question is None:
            self.add("pause", span, "at a breakpoint")


def _heading(run: Run) -> str:
    facts = [f"run {short_id(run.trace)}", units.clock(run.start, date=True), run.status]
    facts += [units.run_elapsed(run), rerun_of(run), f"thread {run.thread}" if run.thread else ""]
    return "  ".join(filter(None, facts))


def _question_text(question: Any) -> str:
    match question:
        case {"action_requests": [{"name": str()}, *_] as actions}:  # HumanInTheLoopMiddleware's
            names = [str(action.get("name")) for action in actions if isinstance(action, dict)]
            return f"for a decision on {', '.join(names)}"
    return as_words(question)
