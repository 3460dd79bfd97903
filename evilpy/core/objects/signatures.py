"""What code says about its parameters and its place: the answers that Proc, Method and UnboundMethod share."""

from __future__ import annotations

from typing import NamedTuple

from evilpy.compiler.iseq import Iseq
from evilpy.heap.arrays import new_array
from evilpy.heap.heap import Value
from evilpy.heap.strings import new_text
from evilpy.heap.values import fixnum
from evilpy.vm.machine import Machine

NOTATIONS = {"req": "{}", "opt": "{}=...", "rest": "*{}", "keyreq": "{}:", "key": "{}: ...", "keyrest": "**{}"}
NOTATIONS |= {"block": "&{}", "nokey": "**nil"}
ANONYMOUS = ("*", "**", "&")


class Parameter(NamedTuple):
    kind: str
    name: str = ""


class Signature(NamedTuple):
    parameters: list[Parameter]
    path: str | None = None
    line: int = 0

    def bounds(self) -> tuple[int, int | None]:
        """The fewest and the most arguments, with all keywords counted as one."""
        kinds = [kind for kind, _ in self.parameters]
        takes_keywords = any(kind.startswith("key") for kind in kinds)
        most = None if "rest" in kinds else kinds.count("req") + kinds.count("opt") + takes_keywords
        return kinds.count("req") + ("keyreq" in kinds), most

    def arity(self, is_strict: bool = True) -> int:
        least, most = self.bounds()
        return -least - 1 if most is None or (is_strict and least != most) else least

    def parameter_list(self, vm: Machine, is_strict: bool = True) -> list[Value]:
        """A proc that is not a lambda can do without any positional argument."""
        pairs = [("opt" if kind == "req" and not is_strict else kind, name) for kind, name in self.parameters]
        return [new_array(vm, [vm.symbol(word) for word in pair if word]) for pair in pairs]

    def location(self, vm: Machine) -> list[Value] | None:
        return None if self.path is None else [new_text(vm, self.path), fixnum(self.line)]

    def notation(self) -> str:
        """As Method#inspect writes it: `(a, b=..., *c)`."""
        words = [name if name in ANONYMOUS else NOTATIONS[kind].format(name) or "_" for kind, name in self.parameters]
        return f"({', '.join(words)})".replace("*, **, &)", "...)")


def builtin_signature(argc: int) -> Signature:
    return Signature([Parameter("rest")] if argc < 0 else [Parameter("req")] * argc)


def iseq_signature(iseq: Iseq) -> Signature:
    shape = iseq.parameters
    kinds = ["req"] * shape.lead + ["opt"] * shape.optional + ["rest"] * shape.rest + ["req"] * shape.post
    kinds += ["keyreq" if is_required else "key" for _, is_required in shape.keywords]
    kinds += ["keyrest"] * shape.kwrest + ["block"] * shape.block
    names = ("" if iseq.core or name.startswith("%") else name for name in iseq.locals)
    parameters = list(map(Parameter, kinds, names, strict=False)) + [Parameter("nokey")] * shape.no_keywords
    order = ("keyreq", "key", "keyrest", "nokey", "block")
    parameters.sort(key=lambda parameter: order.index(parameter.kind) if parameter.kind in order else -1)
    return Signature(parameters) if iseq.core else Signature(parameters, iseq.path, iseq.line)
