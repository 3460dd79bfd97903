"""Each kind of result, composed as a document. Importing a module here registers its views with `compose`."""

from evilpy.ui.views import classes, edits, heaps, layouts, machine, objects, optimized, paths, session  # noqa: F401
from evilpy.ui.views.common import compose

__all__ = ["compose"]
