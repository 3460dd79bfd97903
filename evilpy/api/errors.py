"""What the Python API raises."""

from __future__ import annotations

from collections.abc import Sequence

lazy from evilpy.api.ref import Ref
lazy from evilpy.heap.errors import Raise
lazy from evilpy.heap.heap import Edit


class ApiError(Exception):
    """What all of these have in common."""


class Misuse(ApiError, TypeError):
    """A Python value that Ruby cannot take."""


class RubyError(ApiError):
    """A Ruby exception that nothing rescued. `exception` is the object, unless the heap was too broken to hold one."""

    def __init__(
        self, raised: Raise, class_name: str, message: str, backtrace: Sequence[str], exception: Ref | None
    ) -> None:
        super().__init__(f"{backtrace[0] + ': ' if backtrace else ''}{message} ({class_name})")
        self.raised = raised
        self.class_name = class_name
        self.message = message
        self.backtrace = list(backtrace)
        self.exception = exception


class HeapFault(RubyError):
    """The VM met bytes that its layouts forbid, where CRuby would crash or hang.

    `field` of the object at `address` holds the bad `value`, and `edit` wrote it, as far as the journal knows.
    """

    address = 0
    field = ""
    value = 0
    edit: Edit | None = None


class EditRefused(RubyError):
    """A named edit would have damaged the heap, and changed nothing. Ruby sees a TypeError or an ArgumentError."""


class RubyInterrupt(RubyError, KeyboardInterrupt):
    """Ctrl-C stopped Ruby."""


class StaleRef(ApiError):
    """The object of a Ref was made in a step that has been undone."""


class UndoError(ApiError):
    """There is no step to undo or redo."""
