"""What can look on at the boundary. With no watcher, C reads the heap without telling Python."""

from __future__ import annotations

from collections.abc import Sequence

from evilpy.heap.heap import Value
lazy from evilpy.cext.boundary import Call
lazy from evilpy.cext.signatures import ApiFunction


class Watcher:
    def c_called(self, call: Call, words: Sequence[int]) -> None:
        pass

    def c_returned(self, call: Call, result: int, error: BaseException | None) -> None:
        pass

    def api_called(self, call: Call, function: ApiFunction, words: int) -> None:
        """`words` is the address of the arguments."""

    def api_returned(self, call: Call, function: ApiFunction, result: int, error: BaseException | None) -> None:
        pass

    def lend(self, call: Call, container: Value, pointer: int) -> int:
        """RSTRING_PTR or RARRAY_PTR is about to give this pointer. A watcher may give another."""
        return pointer


# The shim's reports to the watchers, which would not cross the boundary if nobody were watching.
REPORTS = frozenset(("evilpy_string_ptr", "evilpy_array_ptr", "evilpy_note_block", "evilpy_call_through_python"))
