"""Lets a result print itself in Python and in notebooks. The renderers are imported only when that happens."""

from __future__ import annotations


class Shown:
    """A base for anything that evilpy.ui.views can compose. A dataclass inherits it with `repr=False`."""

    __slots__ = ()

    def __repr__(self) -> str:
        from evilpy.ui.terminal import to_text
        from evilpy.ui.views import compose

        return to_text(compose(self))

    def _repr_html_(self) -> str:
        from evilpy.ui.html import to_html
        from evilpy.ui.views import compose

        return to_html(compose(self))

    def to_svg(self) -> str:
        """A picture for a slide or a page: the view's figure if it has one, and else what a terminal shows."""
        from evilpy.ui.terminal import to_svg
        from evilpy.ui.views import compose

        return to_svg(compose(self))
