"""A widget that is drawn as plain lines."""

from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from tracetui.tui.base.styled_line import Line, strip


class Changed(Message):
    """A widget has changed the session, or has work to do."""


class Canvas(Widget):
    """Draws what `draw_lines` returns, and repaints only the lines that differ from last time."""

    ALLOW_SELECT = False

    _strips: list[Strip] | None = None
    _stale = False

    def draw_lines(self, width: int, height: int) -> list[Line]:
        """`height` lines, each `width` cells wide."""
        raise NotImplementedError

    def redraw(self) -> None:
        """Call after any change. It is cheap: the work is done once, before the next frame."""
        self._stale = True
        self.check_idle()

    def on_idle(self) -> None:
        if self._stale and self._strips is not None:
            old, self._strips = self._strips, self._draw()
            pairs = enumerate(zip(old, self._strips, strict=False))
            width = self.outer_size.width
            if changed := [Region(0, y, width, 1) for y, (was, now) in pairs if was is not now]:
                self.refresh(*changed)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self.redraw()

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual's own pass for borders, padding and filters would double the time of a repaint.
        width, height = self.region.size
        if not self._strips or (self._strips[0].cell_length, len(self._strips)) != (width, height):
            self._strips = self._draw()
        strips = self._strips[crop.y : crop.bottom]
        return strips if crop.width == width else [s.crop(crop.x, crop.right) for s in strips]

    def _draw(self) -> list[Strip]:
        self._stale = False
        dark, plain = self.app.current_theme.dark, self.app.no_color
        return [strip(tuple(line), dark, plain) for line in self.draw_lines(*self.region.size)]
