"""Lets a result print itself in Python and in notebooks. The renderers are imported only when that happens."""

from __future__ import annotations

lazy from evilpy.ui.html import to_html
lazy from evilpy.ui.terminal import to_svg, to_text
lazy from evilpy.ui.views import compose


class Shown:
    """A base for anything that evilpy.ui.views can compose. A dataclass inherits it with `repr=False`."""

    __slots__ = ()

    def __repr__(self) -> str:
        return to_text(compose(self))

    def _repr_html_(self) -> str:
        return to_html(compose(self))

    def to_svg(self) -> str:
        """A picture for a slide or a page: the view's figure if it has one, and else what a terminal shows."""
        return to_svg(compose(self))
