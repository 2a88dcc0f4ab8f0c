"""The digests of one run's inputs and outputs, each worked out once."""

from tracetui.spans.analysis.fingerprint import Fingerprinter
from tracetui.spans.model.span import Span


class Payloads:
    """Each run needs its own: a history is quick to compare only with those of the same run."""

    def __init__(self) -> None:
        self.digest = Fingerprinter().digest
        self._inputs: dict[Span, int] = {}
        self._outputs: dict[Span, int] = {}

    def input(self, span: Span) -> int:
        if span not in self._inputs:
            self._inputs[span] = self.digest(span.input)
        return self._inputs[span]

    def output(self, span: Span) -> int:
        if span not in self._outputs:
            self._outputs[span] = self.digest(span.output)
        return self._outputs[span]
