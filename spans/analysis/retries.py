"""Steps that failed and were tried again."""

from typing import TYPE_CHECKING

from tracetui.spans.model.span import Span

if TYPE_CHECKING:
    from tracetui.spans.analysis.context import RunContext


def attempts(context: "RunContext") -> list[list[Span]]:
    """For each step that was retried, its attempts in order."""
    run = context.run
    stopped = [span for span in run.spans if span.status in ("error", "cancelled")]
    names = {(span.parent, span.name) for span in stopped}
    chains: list[list[Span]] = []
    for parent in filter(None, dict.fromkeys(map(run.parent, stopped))):
        waiting: dict[object, list[list[Span]]] = {}
        for span in parent.children:
            if (span.parent, span.name) not in names:
                continue
            # A node may have changed its input before it failed, and numbers its attempts itself.
            numbered = span.kind == "node" and (span.step is not None or span.attempt is not None)
            step = (span.kind, span.name, span.model, span.step)
            keys = [(*step, context.fingerprinter.digest(span.input)), *[step] * numbered]
            chain = None
            if (span.attempt or 1) > 1 or not numbered:
                chain = next(filter(None, (_take(context, waiting, k, span) for k in keys)), None)
            if chain is None:
                chain = []
            chain.append(span)
            if len(chain) == 2:
                chains.append(chain)
            if span.status == "error" or (span.status == "cancelled" and numbered):
                for key in keys:
                    waiting.setdefault(key, []).append(chain)
    return chains


def _take(
    context: "RunContext", waiting: dict[object, list[list[Span]]], key: object, span: Span
) -> list[Span] | None:
    """The earliest attempts that `span` can be the next of. Only the first few are looked at."""
    chains = waiting.get(key, [])
    for chain in chains[:8]:
        last = chain[-1]
        if last.status not in ("error", "cancelled"):
            chains.remove(chain)
        elif context.run.end_of(last) <= span.start and span.attempt in (None, len(chain) + 1):
            chains.remove(chain)
            return chain
    return None
