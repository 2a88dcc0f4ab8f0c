"""The controls of a replay: where it is in the run, and how it plays."""

from typing import ClassVar

from textual import events
from textual.binding import Binding

from tracetui.spans.display import units
from tracetui.tui.base.bindings import Bindings, bind
from tracetui.tui.base.canvas import Canvas, Changed
from tracetui.tui.base.styled_line import Line, cells, fitted
from tracetui.tui.state.session import Session


class ReplayBar(Canvas):
    DEFAULT_CSS = "ReplayBar { height: 1; split: bottom; display: none; }"
    KEYS: ClassVar[list[Binding]] = [
        bind("space,p", "play", "Pause or play", footer="play/pause"),
        bind(".", "step(1)", "Step to the next event", footer="step"),
        bind("comma", "step(-1)", "Step to the event before", footer="back"),
        bind("right", "skip(0.05)", "Seek forwards", footer="seek"),
        bind("left", "skip(-0.05)", "Seek backwards"),
        bind("+,=", "speed(1)", "Play faster", footer="faster"),
        bind("-", "speed(-1)", "Play slower"),
        bind("i", "skip_idle", "Skip idle time, or stop skipping it", footer="skip idle"),
        bind("0", "seek(0)", "Seek to the start"),
        bind("$", "seek(1)", "Seek to the end"),
    ]
    """These keys work in every pane while a run is replayed."""
    BINDINGS: ClassVar[Bindings] = [*KEYS]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._track = range(1)

    def draw_lines(self, width: int, height: int) -> list[Line]:
        if (replay := self._session.replay) is None:
            return [fitted((), width)] * height
        state = "▶ playing" if replay.playing else "■ ended" if replay.finished else "‖ paused"
        played, length = replay.clock - replay.start, replay.end - replay.start
        left = [(f" {state:<9}", "accent bold"), (f" {units.duration(played):>6} ", "")]
        total = f"{len(replay.events):,}"
        right = f" {units.duration(length)} · event {replay.goal:>{len(total)},}/{total}"
        right += f" · {replay.speed:g}×{' · skips idle' * replay.skips_idle} "
        self._track = track = range(cells(left), max(cells(left) + 1, width - len(right)))
        done = (len(track) - 1) * played // (length or 1)
        bar = [("━" * done + "●", "accent"), ("─" * (len(track) - 1 - done), "faint")]
        return [fitted([*left, *bar, (right, "muted")], width)] * height

    def on_mouse_down(self, event: events.MouseEvent) -> None:
        self.action_seek((event.x - self._track.start) / max(1, len(self._track) - 1))
        self.post_message(Changed())

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if event.button:
            self.on_mouse_down(event)

    def action_play(self) -> None:
        if replay := self._session.replay:
            replay.toggle()

    def action_step(self, events: int) -> None:
        if replay := self._session.replay:
            replay.step(events)

    def action_seek(self, share: float) -> None:
        if replay := self._session.replay:
            replay.seek(replay.start + round(share * (replay.end - replay.start)))

    def action_skip(self, share: float) -> None:
        if replay := self._session.replay:
            replay.seek(replay.clock + round(share * (replay.end - replay.start)))

    def action_speed(self, notches: int) -> None:
        if replay := self._session.replay:
            replay.change_speed(notches)

    def action_skip_idle(self) -> None:
        if replay := self._session.replay:
            replay.skips_idle ^= True
