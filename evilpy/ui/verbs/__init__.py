"""The verbs. Each is declared once, and is then a command, a word of the shell and a magic."""

from evilpy.ui.verbs.table import VERBS, Verb

# In the order that help lists them.
from evilpy.ui.verbs import objects, heaps, layouts, edits, machine, stepping, session  # noqa: F401  # isort: skip

__all__ = ["VERBS", "Verb"]
