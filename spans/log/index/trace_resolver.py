"""Which run a span belongs to when its line names none."""

from tracetui.spans.log.index.headers import LineHeader
from tracetui.spans.model.span import Record


class TraceResolver:
    """A run is known by its root's id, or by the id of a parent that has not been seen yet."""

    def __init__(self) -> None:
        self.above: dict[str, str] = {}
        """From a span's id to that of an ancestor, or to the trace of one."""
        self.unseen: set[str] = set()
        """The parents that stand in for a run."""

    @property
    def is_needed(self) -> bool:
        """Whether any span with an id or a parent named no run."""
        return bool(self.above or self.unseen)

    def run_of(self, span: LineHeader | Record, file_run: str) -> str:
        """`file_run` is for spans that have neither a parent nor an id."""
        key = span.parent or span.id
        return self.find(key) if key else file_run

    def find(self, span_id: str) -> str:
        above, key = self.above, span_id
        while (higher := above.get(key, key)) != key:
            key = higher
        while span_id != key:  # or a deep tree, written from its leaves, is climbed for each span
            above[span_id], span_id = key, above[span_id]
        return key

    def add(self, span: LineHeader, file_run: str) -> str:
        """Learn of a span, and return its run."""
        run = self.run_of(span, file_run)
        if span.parent and run not in self.above:
            self.unseen.add(run)
        if span.id:
            self.link(span.id, run)
        return run

    def link(self, span_id: str, run: str) -> None:
        # Only the top of a chain is ever linked, and to another top, so no cycle can form.
        self.above.setdefault(span_id, self.find(run))
