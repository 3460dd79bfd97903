"""Under GC stress: finding a forgotten mark or guard at the moment that C uses what was freed.

Nothing is reported on suspicion, since a correct extension leaves stale words behind too. Instead:
- an object that C has seen is described as it dies, and its slot is never used again, so any later use shows;
- a pointer to a dying String's bytes, on the C stack, is bent into a range that cannot be read, so any read faults.
"""

from __future__ import annotations

import ctypes
import mmap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from evilpy.cext.boundary import Call, Extension, running_calls
from evilpy.cext.collecting import RUBY_DEFAULT_FREE, data_type
from evilpy.cext.link import HOST, read_words, write
from evilpy.cext.signatures import ApiFunction
from evilpy.cext.watchers import Watcher
from evilpy.cext.watchers.describing import brief
from evilpy.heap.arrays import ary_values
from evilpy.heap.errors import Corruption
from evilpy.heap.heap import WORD, Value
from evilpy.heap.pages import cell_start, is_object
from evilpy.heap.strings import str_len, str_ptr
from evilpy.heap.values import has_type, is_immediate
from evilpy.model.classes import class_name
from structs.ruby26 import T_ARRAY, T_STRING
lazy from evilpy.cext.runtime import Runtime

MOST_REMEMBERED = 5_000  # of the freed objects that no holder was found for
PROT_NONE = 0
_LIBC = ctypes.CDLL(None)


class Mistake(Corruption):
    def __init__(self, value: Value, message: str) -> None:
        super().__init__(value, "a VALUE in C", value, "which is not a live object")
        self.message, self.explained = message, True


class Holder(NamedTuple):
    extension: Extension
    place: str
    remedy: str


class Freed(NamedTuple):
    description: str
    sighting: str
    holder: Holder | None


class Mistakes(Watcher):
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.vm = runtime.vm
        self.blocks: dict[int, int] = {}  # the sizes of what xmalloc gave
        self._seen: dict[Value, str] = {}  # and where
        self._lent: set[Value] = set()
        self._freed: dict[Value, Freed] = {}
        self._trap: mmap.mmap | None = None
        self._trap_start = 0
        self._trapped: dict[range, Freed] = {}
        self.vm.collector.weak_holders.insert(0, self._note_deaths)

    # What C sees

    def _see(self, call: Call, words: Sequence[int]) -> None:
        vm = self.vm
        sighting = call.label + (f", called on {self._named(call.receiver)}" if call.entry else "")
        self._seen.update((word, sighting) for word in words if is_object(vm, word))

    def c_called(self, call: Call, words: Sequence[int]) -> None:
        self._see(call, words)

    def api_called(self, call: Call, function: ApiFunction, words: int) -> None:
        if function.collects:  # before the arguments are read, as in CRuby
            self.runtime.holdings.collect_if_due()
        for word in function.words.unpack_from(HOST, words) if self._trap else ():
            if 0 <= word - self._trap_start < self.vm.memory.size:
                raise self.unguarded(call, word)

    def api_returned(self, call: Call, function: ApiFunction, result: int, error: BaseException | None) -> None:
        if function.result.c_types == ("VALUE",):
            self._see(call, [result])

    def lend(self, call: Call, container: Value, pointer: int) -> int:
        is_array = has_type(self.vm, container, T_ARRAY)
        self._see(call, [container, *(ary_values(self.vm, container) if is_array else ())])
        if not is_array:
            self._lent.add(container)
        return pointer

    # What dies

    def _named(self, value: Value) -> str:
        vm = self.vm
        if is_immediate(value):
            return brief(vm, value)
        kind = f"the {class_name(vm, value)} " if has_type(vm, value, T_STRING) and vm.klass[value] else ""
        return f"{kind}{brief(vm, value)} at {value:#x}"

    def _note_deaths(self) -> None:
        vm, collector = self.vm, self.vm.collector
        holders = dict(self._holders()) if collector.stress else {}
        dying = self._dying(self._seen) | holders.keys()
        for value in dying:
            freed = self._freed[value] = Freed(self._named(value), self._seen.pop(value, ""), holders.get(value))
            if value in self._lent and has_type(vm, value, T_STRING):
                self._bend_pointers(value, freed)
        self._lent -= dying
        unheld = [value for value, freed in self._freed.items() if not freed.holder]
        for value in unheld[:-MOST_REMEMBERED]:
            del self._freed[value]
        collector.quarantine = set(self._freed)

    def _dying(self, words: Iterable[int]) -> set[Value]:
        vm = self.vm
        return {word for word in set(words) if is_object(vm, word) and not vm.collector.is_live(word)}

    def _payload_size(self, wrapper: Value) -> int:
        """Stress may have come on after the xmalloc. What the default function frees is surely malloc's."""
        data = self.vm.RData_data[wrapper]
        if data in self.blocks or data_type(self.vm, wrapper).dfree != RUBY_DEFAULT_FREE:
            return self.blocks.get(data, 0)
        return int(_LIBC.malloc_usable_size(ctypes.c_void_p(data)))

    def _holders(self) -> Iterator[tuple[Value, Holder]]:
        vm = self.vm
        for extension in self.runtime.extensions:
            for word in self._dying(extension.globals()):
                remedy = "Pass its address to rb_gc_register_address."
                yield word, Holder(extension, "a global or static variable of C", remedy)
        for wrapper, extension in self.runtime.holdings.wrappers.items():
            blocks = [vm.RData_data[wrapper]] if vm.collector.is_live(wrapper) else []
            visited = set(blocks)
            for block in blocks:
                is_first = block == blocks[0]
                words = read_words(block, (self._payload_size(wrapper) if is_first else self.blocks[block]) // WORD)
                for word in self._dying(words):
                    yield word, self._holder(extension, wrapper, words.index(word) * WORD if is_first else -1)
                further = (self.blocks.keys() & words) - visited
                visited |= further
                blocks += further

    def _holder(self, extension: Extension, wrapper: Value, offset: int) -> Holder:
        name, dmark, *_ = data_type(self.vm, wrapper)
        struct = "its C struct" + (f' "{ctypes.string_at(name).decode(errors="replace")}"' if name else "")
        where = f"at byte {offset} of {struct}" if offset >= 0 else f"in memory that {struct} points to"
        remedy = "Its mark function must" if dmark else "It has no mark function, and needs one to"
        return Holder(extension, f"{self._named(wrapper)}, {where}", f"{remedy} call rb_gc_mark on this value.")

    def _bend_pointers(self, string: Value, freed: Freed) -> None:
        vm, base = self.vm, self.vm.memory.base
        contents = range(start := str_ptr(vm, string), start + str_len(vm, string) + 1)
        if vm.collector.is_live(cell_start(vm, start)):  # another String shares the bytes
            return
        for call in running_calls():
            for index, word in enumerate(call.stack_words()):
                if word - base in contents:
                    write(call.stack_start + index * WORD, word - base + self._set_trap(call.extension))
                    self._trapped[contents] = freed

    def _set_trap(self, extension: Extension) -> int:
        if not self._trap:
            self._trap = mmap.mmap(-1, self.vm.memory.size, flags=mmap.MAP_PRIVATE)
            self._trap_start = ctypes.addressof(ctypes.c_char.from_buffer(self._trap))
            _LIBC.mprotect(ctypes.c_void_p(self._trap_start), ctypes.c_size_t(len(self._trap)), PROT_NONE)
        extension.link.trap = self._trap_start
        return self._trap_start

    # Reports

    def not_an_object(self, call: Call, value: Value) -> Mistake:
        culprit = f"{call.label} (C extension {call.extension.name})"
        freed = self._freed.get(value)
        if freed and freed.holder:
            extension, place, remedy = freed.holder
            cause = f"It was held only by {place}, in {extension.name}. {remedy}"
        elif freed:
            cause = (
                f"C last saw it in {freed.sighting}, and kept it where the collector does not look. "
                "Mark it from its holder's mark function, or register the variable with rb_gc_register_address."
            )
        else:
            word = brief(self.vm, value)
            hint = "" if self.vm.collector.stress or is_immediate(value) else " If it once was, --gc-stress finds why."
            return Mistake(value, f"{culprit} used {word}, which is not an object in the heap.{hint}")
        return Mistake(value, f"forgotten mark: {culprit} used {freed.description} after it was freed. {cause}")

    def unguarded(self, call: Call, pointer: int) -> Mistake:
        offset = pointer - self._trap_start
        # A read of many bytes at once may start a little before the first.
        contents = min(reversed(self._trapped), key=lambda span: max(span.start - offset, offset - span.stop + 1, 0))
        return Mistake(
            contents.start,
            f"forgotten guard: {call.label} (C extension {call.extension.name}) read the bytes of "
            f"{self._trapped[contents].description} after it was freed. Only a pointer from RSTRING_PTR held it, "
            "and that keeps nothing alive. Put RB_GC_GUARD on the String after the last use of the pointer.",
        )
