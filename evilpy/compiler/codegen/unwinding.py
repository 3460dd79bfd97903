"""Code for rescue and ensure, and for the jumps that may cross them: break, next, redo, retry and return."""

from typing import Literal

from evilpy.compiler.codegen.assembly import Label
from evilpy.compiler.codegen.assignments import assign_top
from evilpy.compiler.codegen.builder import Builder, Region, emits
from evilpy.compiler.codegen.values import push_array
from evilpy.compiler.errors import RubySyntaxError
from evilpy.compiler.tree import Ensure, Jump, Node, Rescue, top_constant

_STANDARD_ERROR = [top_constant("StandardError")]
_MAX_INLINED = 200_000  # instructions, in one scope


@emits(Rescue)
def _rescue(builder: Builder, node: Rescue, used: bool) -> None:
    done = builder.label(used)
    protected = _protect(builder, node.body, used and node.otherwise is None)
    if node.otherwise is not None:
        builder.compute(node.otherwise, used)
    builder.emit("jump", done)
    _begin_handler(builder, protected, {"retry": protected.bounds[0]})
    for classes, target, body in node.clauses:
        matched, other = builder.label(), builder.label()
        *others, last = classes or _STANDARD_ERROR
        for each in others:
            _match_exception(builder, each, "branchif", matched)
        _match_exception(builder, last, "branchunless", other)
        builder.place(matched)
        if target is not None:
            assign_top(builder, target)
        builder.compute(body, used)
        if used:
            builder.emit("swap")
        builder.emit("pop")
        builder.emit("jump", done)
        builder.place(other)
    _end_handler(builder, "rescue", protected)
    builder.place(done)


def _match_exception(builder: Builder, pattern: Node, branch: str, target: Label) -> None:
    builder.emit("dup")
    push_array(builder, [pattern])
    builder.emit("checkmatch", "rescue")
    builder.emit(branch, target)


@emits(Ensure)
def _ensure(builder: Builder, node: Ensure, used: bool) -> None:
    """The clause is there once for the normal way out, once for unwinding, and once for each jump out of the body."""
    done = builder.label(used)
    protected = _protect(builder, node.body, used, node.cleanup)
    builder.compute(node.cleanup, False)
    builder.emit("jump", done)
    _begin_handler(builder, protected, {})
    builder.compute(node.cleanup, False)
    _end_handler(builder, "ensure", protected)
    builder.place(done)


def _protect(builder: Builder, body: Node, used: bool, cleanup: Node | None = None) -> Region:
    region = Region("protected", builder.here(), cleanup=cleanup)
    builder.regions.append(region)
    builder.compute(body, used)
    builder.regions.pop().bounds.append(builder.here())
    return region


def _begin_handler(builder: Builder, protected: Region, exits: dict[str, Label]) -> None:
    builder.depth = protected.bounds[0].depth + 1  # what is unwinding lies on top
    builder.regions.append(Region("handler", builder.here(), exits))


def _end_handler(builder: Builder, kind: Literal["rescue", "ensure"], protected: Region) -> None:
    builder.emit("throw", "again")
    handler = builder.regions.pop()
    handler.bounds.append(builder.here())
    entrance, *rest = handler.pieces()
    nowhere = protected.bounds[0]
    builder.entries += [(kind, start, end, *entrance, nowhere.depth) for start, end in protected.pieces()]
    builder.entries += [(kind, nowhere, nowhere, start, end, nowhere.depth) for start, end in rest]


@emits(Jump)
def _jump(builder: Builder, node: Jump, used: bool) -> None:
    depth_after, regions, scope = builder.depth + used, builder.regions, builder.scope
    inner = [index for index, region in enumerate(regions) if node.keyword in region.exits]
    if inner:
        target = regions[inner[-1]].exits[node.keyword]
        with_value = target.depth > regions[inner[-1]].bounds[0].depth
        builder.compute(node.value, with_value)
        crossed = _run_cleanups(builder, inner[-1])
        if with_value:
            builder.drop_under_top(builder.depth - target.depth)
        else:
            builder.drop(builder.depth - target.depth)
        builder.emit("jump", target, node.line)
    elif node.keyword == "next" or scope.is_lambda or scope.kind in ("method", "top"):
        builder.push(node.value)
        crossed = _run_cleanups(builder, 0)
        builder.emit("leave", None, node.line)
    else:  # it ends other frames too, so the VM unwinds, and finds the ensure clauses in the catch tables
        builder.push(node.value)
        crossed = []
        builder.emit("throw", node.keyword, node.line)
    builder.depth = depth_after
    for region in crossed:
        region.bounds.append(builder.here())


def _run_cleanups(builder: Builder, outermost: int) -> list[Region]:
    """Inline the ensure clauses that a jump crosses, each outside the regions that have been left by then.

    Return the regions that now have a gap, for the caller to resume after the jump.
    """
    regions, start = builder.regions, len(builder.code)
    stopped: list[Region] = []
    for index in reversed(range(outermost, len(regions))):
        cleanup = regions[index].cleanup
        if cleanup is not None:
            for region in regions[index : len(regions) - len(stopped)]:
                region.bounds.append(builder.here())
            stopped, builder.regions = regions[index:], regions[:index]
            builder.compute(cleanup, False)
    builder.regions = regions
    if stopped:
        builder.inlined += len(builder.code) - start
        if builder.inlined > _MAX_INLINED:
            message = "so many jumps out of so long an ensure clause are not supported"
            raise RubySyntaxError(message, builder.path, builder.line, 1)
    return stopped
