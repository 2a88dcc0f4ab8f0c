"""Which good runs are of the same task as a run."""

from collections.abc import Hashable

from msgspec import Struct

from tracetui.spans.analysis.fingerprint import Fingerprinter
from tracetui.spans.diff.volatile_values import Noise
from tracetui.spans.model.input_preview import question_in
from tracetui.spans.model.run import Run
from tracetui.spans.search.fields import meta_at

TEST = "meta.test"
_Label = tuple[str, str]
_ANY_LABEL = ("", "")


class Identity(Struct, frozen=True):
    """What tells a run's task from others."""

    label: _Label | None
    """The field that names the task, such as `meta.test`, and its value."""
    inputs: list[Hashable]
    """The whole input, and then just the question. Empty if the log has neither."""
    is_chosen: bool
    """Whether the user chose the label's field, and so wants nothing else to count."""

    @classmethod
    def of(cls, run: Run, pair_by: str | None) -> "Identity":
        chosen = _label(run, pair_by) if pair_by else None
        return cls(chosen or _label(run, TEST), _inputs(run), chosen is not None)

    def filed_under(self) -> list[Hashable]:
        """The keys by which a good run is found."""
        keys = [(label, each) for label in (self.label, _ANY_LABEL) for each in self.inputs]
        return [*keys, self.label] if self.label else [*keys]

    def looked_up_by(self) -> list[Hashable]:
        """The closest first. One test may hold many runs, and two tests may ask the same."""
        if self.label is None:
            return [(_ANY_LABEL, each) for each in self.inputs]
        within = [] if self.is_chosen else [(self.label, each) for each in self.inputs]
        return [*within, self.label, *[(None, each) for each in self.inputs]]


def _label(run: Run, field: str) -> _Label | None:
    for span in run.spans:
        if span.meta and (value := meta_at(span.meta, field)) is not None:
            return field, str(value)
    return None


def _inputs(run: Run) -> list[Hashable]:
    """A root with no input, such as a `main()`, leaves the question to the first step with one."""
    given = next(filter(None, (span.input for span in run.spans)), None)
    inputs: list[Hashable] = [Fingerprinter().digest(given)] if given else []
    if question := " ".join((question_in(given) or run.asked or "").split()):
        inputs.append(Noise.of(run, run).blank(question))
    return inputs
