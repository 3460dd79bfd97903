"""Translates a kernel's Python into IR; heap/kernel.py says which Python.

An expression gives a node or, where it is known already, a Python object: the heap, a column, a tuple, None.
Whatever cannot be translated ends its path by giving up.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn

from evilpy.heap.kernel import KERNELS
from evilpy.jit import arithmetic
from evilpy.jit.arithmetic import as_bool, as_double, as_int
from evilpy.jit.builder import ANYTHING, Builder, Path, Unreachable, differences
from evilpy.jit.intrinsics import INTRINSICS, Unboxed
from evilpy.jit.ir import BOOL, DOUBLE, INT, VOID, Node
from evilpy.jit.kernel_library import Kernel, KernelLibrary, Routine, signature_of, syntax_of

NONE = ast.Constant(None)  # Python's None as a value, since None in a variable's slot means that it has none
MOST_UNROLLED = 4


@dataclass
class Facts:
    has_loop: bool = False
    is_recursive: bool = False


@dataclass
class Loop:
    breaks: list[Path]
    continues: list[Path]


class Inliner:
    """Calls kernels from one function that is being built."""

    def __init__(self, builder: Builder, library: KernelLibrary, limit: int) -> None:
        self.builder = builder
        self.library = library
        self.limit = limit  # the size up to which a kernel is inlined
        self.facts = Facts()
        self.intrinsics = dict(INTRINSICS)
        self.observe: Callable[[Node], None] = lambda node: None  # called before a word's tag bits are tested

    def call(self, kernel: Kernel, *arguments: Any) -> Any:
        """The arguments leave out the heap."""
        values = [self.builder.const(value) if isinstance(value, int) else value for value in arguments]
        takes_heap = kernel.__code__.co_argcount > len(values)
        return self.apply(kernel, [self.library.vm] * takes_heap + values)

    def apply(self, function: Any, arguments: list[Any]) -> Any:
        intrinsic = self.intrinsics.get(getattr(function, "__func__", function))
        if intrinsic and (result := intrinsic(self, *arguments)) is not NotImplemented:
            return result
        if function not in KERNELS:
            self.builder.give_up("kernel")
        routine, types = self.library.routine(function), signature_of(function)[0]
        self.facts.is_recursive |= not routine.code
        key = ANYTHING, function, *arguments
        if key in self.builder.path.memory:
            return self.builder.path.memory[key]
        is_plain = len(arguments) == len(types) and all(
            not type_ or isinstance(value, Node | Unboxed) for type_, value in zip(types, arguments, strict=True)
        )
        if is_plain and routine.size > self.limit:
            result = self._call_out(routine, *signature_of(function), arguments)
        else:
            result = self.inline(function, arguments)
        if not routine.stored:
            self.builder.path.memory[key] = result
        return result

    def _call_out(self, routine: Routine, types: list[str | None], gives: str, arguments: list[Any]) -> Any:
        builder = self.builder
        pairs = zip(types, arguments, strict=True)
        values = [self.convert(value, type_) for type_, value in pairs if type_]
        type_ = INT if gives == VOID else gives
        result = builder.emit("kernel", f"{{{type_}, i1}}" if routine.can_fail else type_, *values, data=routine)
        if routine.stored:
            builder.forget(routine.stored)
        if routine.can_fail:
            builder.guard(builder.emit("extractvalue", BOOL, result, data=1), "kernel")
            result = builder.emit("extractvalue", type_, result, data=0)
        return NONE if gives == VOID else result

    def inline(
        self,
        kernel: Kernel,
        arguments: Sequence[Any],
        named: dict[str, Any] | None = None,
        finish: Callable[[Any], Any] = lambda result: result,
    ) -> Any:
        """`finish` converts the result on each path that returns, before the paths meet."""
        return Body(self, kernel, finish).run(arguments, named or {})

    def node(self, value: Any) -> Node:
        if isinstance(value, Unboxed):
            return value.box(self)
        if not isinstance(value, Node):
            self.builder.give_up("kernel")
        return value

    def convert(self, value: Any, type_: str) -> Node:
        node = self.node(value)
        if type_ == INT and node.type == DOUBLE:
            self.builder.give_up("kernel")
        return {INT: as_int, DOUBLE: as_double, BOOL: as_bool}[type_](self.builder, node)

    def lift(self, value: Any) -> Any:
        if isinstance(value, int | float):
            return self.builder.const(value, {bool: BOOL, float: DOUBLE}.get(type(value), INT))
        return NONE if value is None else value

    def meet(self, paths: list[Path]) -> None:
        """Gives each variable that differs one type, as Python's own arithmetic would."""
        builder, floats = self.builder, []
        for row, column in differences(paths) if len(paths) > 1 else ():
            values = [path.slots[row][column] for path in paths]
            if all(isinstance(value, Unboxed) for value in values):
                floats.append((row, column))
                for path in paths:
                    path.slots[row][column] = path.slots[row][column].number
            elif all(isinstance(value, Node | Unboxed) for value in values):
                types = {value.type for value in values}
                type_ = types.pop() if len(types) == 1 else DOUBLE if DOUBLE in types else INT
                for index, builder.path in enumerate(paths):
                    builder.path.slots[row][column] = self.convert(values[index], type_)
                    paths[index] = builder.path
        builder.join(paths)
        for row, column in floats:
            builder.path.slots[row][column] = Unboxed(builder.path.slots[row][column])


@cache
def _variables(syntax: ast.AST) -> dict[str, int]:
    """Slot 0 holds the result, or the value of a conditional expression."""
    names = [
        each.arg if isinstance(each, ast.arg) else each.id if isinstance(each, ast.Name) else f"for {each.lineno}"
        for each in ast.walk(syntax)
        if isinstance(each, ast.arg | ast.For) or (isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store))
    ]
    return {name: slot for slot, name in enumerate(dict.fromkeys(names), 1)}


class Body:
    """One run through a kernel's statements."""

    def __init__(self, inliner: Inliner, kernel: Kernel, finish: Callable[[Any], Any]) -> None:
        self.inliner = inliner
        self.builder = inliner.builder
        self.kernel = kernel
        self.finish = finish
        self.syntax = syntax_of(kernel)
        self.variables = _variables(self.syntax)
        self.returns: list[Path] = []
        self.loops: list[Loop] = []

    def run(self, arguments: Sequence[Any], named: dict[str, Any]) -> Any:
        parameters, lift = self.syntax.args, self.inliner.lift
        self.builder.path.slots.append([None] * (len(self.variables) + 1))
        names = [each.arg for each in parameters.args]
        given = {name: lift(value) for name, value in (self.kernel.__kwdefaults__ or {}).items()}
        given |= zip(reversed(names), map(lift, reversed(self.kernel.__defaults__ or ())), strict=False)
        given |= zip(names, arguments, strict=False)
        if parameters.vararg:
            given[parameters.vararg.arg] = tuple(arguments[len(names) :])
        for name, value in (given | named).items():
            self.set(name, value)
        self.attempt([self.builder.path], lambda: self.statements([*self.syntax.body, ast.Return(None)]))
        self.inliner.meet(self.returns)
        return self.builder.path.slots.pop()[0]

    def attempt(self, paths: list[Path], action: Callable[[], object]) -> list[Path]:
        """Does something from where these paths meet, and gives the path that goes on, if one does."""
        try:
            self.inliner.meet(paths)
            action()
        except Unreachable:
            return []
        return [self.builder.path]

    def set(self, name: str, value: Any) -> None:
        self.builder.path.slots[-1][self.variables[name]] = value

    def leave(self, paths: list[Path]) -> NoReturn:
        paths.append(self.builder.path)
        raise Unreachable

    # Statements

    def statements(self, body: list[ast.stmt]) -> None:
        for statement in body:
            match statement:
                case ast.Return(value):
                    self.give(value or NONE)
                case ast.If(test, then, otherwise):
                    self.either(test, self.statements, then, otherwise)
                case ast.Assign(targets, value):
                    result = self.value(value)
                    for target in targets:
                        self.assign(target, result)
                case ast.AnnAssign(target, _, ast.expr() as value):
                    self.assign(target, self.value(value))
                case ast.AugAssign(target, operator, value):
                    self.assign(target, self.value(ast.BinOp(target, operator, value)))
                case ast.Expr(value):
                    self.value(value)
                case ast.While(test, inner, []):
                    self.loop(statement, lambda test=test: self.test(test), inner)  # type: ignore[misc]
                case ast.For(ast.Name(), _, _, []):
                    self.for_loop(statement)
                case ast.Break():
                    self.leave(self.loops[-1].breaks)
                case ast.Continue():
                    self.leave(self.loops[-1].continues)
                case ast.Pass():
                    pass
                case _:
                    self.builder.give_up("kernel")

    def either(self, test: ast.expr, action: Callable[[Any], object], then: Any, otherwise: Any) -> None:
        yes, no = self.test(test)
        self.inliner.meet(self.attempt(yes, lambda: action(then)) + self.attempt(no, lambda: action(otherwise)))

    def give(self, expression: ast.expr) -> None:
        if isinstance(expression, ast.IfExp):
            self.either(expression.test, self.give, expression.body, expression.orelse)
        result = self.finish(self.value(expression))
        self.builder.path.slots[-1] = [result]
        self.leave(self.returns)

    def assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name):
                self.set(name, value)
            case ast.Tuple(targets) if isinstance(value, tuple):
                for each, part in zip(targets, value, strict=True):
                    self.assign(each, self.inliner.lift(part))
            case ast.Subscript(holder, index) if isinstance(column := self.value(holder), memoryview):
                field = self.inliner.library.field(column)
                content = self.inliner.convert(value, DOUBLE if field.code == "d" else INT)
                self.builder.store(field, self.number(index), content)
            case _:
                self.builder.give_up("kernel")

    def loop(
        self,
        whole: ast.stmt,
        test: Callable[[], tuple[list[Path], list[Path]]],
        body: list[ast.stmt],
    ) -> None:
        builder, row = self.builder, len(self.builder.path.slots) - 1
        self.inliner.facts.has_loop = True
        changed = [self.variables[name] for name in _variables(whole)]
        for column in changed:
            value = builder.path.slots[row][column]
            builder.path.slots[row][column] = self.inliner.node(value) if isinstance(value, Node | Unboxed) else None
        phis = builder.open_loop([(row, column) for column in changed if builder.path.slots[row][column]])
        header = builder.path.block
        self.loops.append(Loop([], []))
        inside, done = test()
        ends = self.attempt(inside, lambda: self.statements(body))
        loop = self.loops.pop()

        def go_round() -> None:
            for (_, column), phi in phis.items():
                builder.path.slots[row][column] = self.inliner.convert(builder.path.slots[row][column], phi.type)
            builder.close_loop(header, phis)

        self.attempt(ends + loop.continues, go_round)
        self.inliner.meet(done + loop.breaks)

    def for_loop(self, statement: ast.For) -> None:
        builder, counter = self.builder, f"for {statement.lineno}"
        match statement.iter:
            case ast.Call(ast.Name("range"), bounds):
                values = [self.number(bound) for bound in bounds]
            case _:
                return self.unroll(statement, self.value(statement.iter))
        start, stop, step = (*[builder.const(0)] * (len(values) == 1), *values, builder.const(1))[:3]
        if start.op == stop.op == step.op == "const" and len(range(start.data, stop.data, step.data)) <= MOST_UNROLLED:
            return self.unroll(statement, tuple(range(start.data, stop.data, step.data)))
        order = ast.Gt if len(bounds) == 3 and isinstance(bounds[2], ast.UnaryOp) else ast.Lt  # `-size` goes down
        builder.guard(arithmetic.compare(builder, order, builder.const(0), step), "kernel")

        def advance() -> tuple[list[Path], list[Path]]:
            position = builder.path.slots[-1][self.variables[counter]]
            inside, done = builder.branch(arithmetic.compare(builder, order, position, stop))
            if inside:
                builder.path = inside
                self.assign(statement.target, position)
                self.set(counter, builder.op("add", position, step))
            return [inside] if inside else [], [done] if done else []

        self.set(counter, start)
        return self.loop(statement, advance, statement.body)

    def unroll(self, statement: ast.For, items: Any) -> None:
        loop = Loop([], [])
        if not isinstance(items, tuple):
            self.builder.give_up("kernel")
        self.loops.append(loop)
        paths = [self.builder.path]
        for item in items:
            for self.builder.path in paths:
                self.assign(statement.target, self.inliner.lift(item))
            paths = self.attempt(paths, lambda: self.statements(statement.body)) + loop.continues
            loop.continues = []
        self.inliner.meet(paths + self.loops.pop().breaks)

    # Expressions

    def test(self, expression: ast.expr) -> tuple[list[Path], list[Path]]:
        """The paths on which a condition holds, and those on which it does not."""
        match expression:
            case ast.UnaryOp(ast.Not(), operand):
                return self.test(operand)[::-1]
            case ast.BoolOp(operator, operands):
                decisive = isinstance(operator, ast.Or)
                decided: list[Path] = []
                onward = [self.builder.path]
                for operand in operands:
                    yes, no = self.test(operand) if self.attempt(onward, lambda: None) else ([], [])
                    decided, onward = (decided + yes, no) if decisive else (decided + no, yes)
                return (decided, onward) if decisive else (onward, decided)
        try:
            holds, fails = self.builder.branch(self.truth(self.value(expression)))
        except Unreachable:
            return [], []
        return [holds] if holds else [], [fails] if fails else []

    def truth(self, value: Any) -> Node:
        if value is NONE or isinstance(value, tuple):
            return self.builder.const(bool(value is not NONE and value), BOOL)
        return self.inliner.convert(value, BOOL)

    def number(self, expression: ast.expr) -> Node:
        return self.inliner.convert(self.value(expression), INT)

    def value(self, expression: ast.expr) -> Any:
        builder, inliner = self.builder, self.inliner
        match expression:
            case ast.Name(name):
                return self.variable(name)
            case ast.Constant(constant):
                return inliner.lift(constant)
            case ast.Attribute(holder, name) if not isinstance(owner := self.value(holder), Node):
                attribute = getattr(owner, name)
                if owner is not inliner.library.vm or isinstance(attribute, memoryview) or callable(attribute):
                    return inliner.lift(attribute)
                if name in inliner.library.constants:
                    return inliner.lift(inliner.library.constants[name])
            case ast.Subscript(holder, index):
                return self.element(self.value(holder), self.number(index))
            case ast.BinOp(ast.BinOp(left, ast.BitAnd(), right), ast.BitAnd(), ast.Name("FIXNUM_FLAG")):
                return self.has_fixnum_flag([self.value(left), self.value(right)])
            case ast.BinOp(left, ast.BitAnd(), ast.Name("FIXNUM_FLAG")):
                return self.has_fixnum_flag([self.value(left)])
            case ast.BinOp(left, operator, right):
                operands = inliner.node(self.value(left)), inliner.node(self.value(right))
                for operand in operands if isinstance(operator, ast.BitAnd) else ():
                    inliner.observe(operand)
                return arithmetic.calculate(builder, type(operator), *operands)
            case ast.Call(function, arguments, []):
                callee = self.value(function)
                if callee not in KERNELS and getattr(callee, "__func__", callee) not in inliner.intrinsics:
                    builder.give_up("kernel")
                return inliner.apply(callee, [self.value(argument) for argument in arguments])
            case ast.Compare(left, operators, rights):
                operands, result = (self.value(left), *map(self.value, rights)), builder.true
                for relation, first, second in zip(operators, operands, operands[1:], strict=False):
                    result = builder.op("and", result, self.compare(type(relation), first, second))
                return result
            case ast.UnaryOp(operator, operand):
                return self.unary(operator, self.value(operand))
            case ast.IfExp(test, then, otherwise):
                self.either(test, lambda chosen: self.hold(self.value(chosen)), then, otherwise)
                return self.take()
            case ast.BoolOp(operator, [first, *rest]):
                return self.logical(first, operator, ast.BoolOp(operator, rest) if len(rest) > 1 else rest[0])
            case ast.NamedExpr(target, value):
                self.assign(target, self.value(value))
                return self.variable(target.id)
            case ast.Tuple(items):
                return tuple(map(self.value, items))
        return builder.give_up("kernel")

    def has_fixnum_flag(self, operands: list[Any]) -> Node:
        """`a & FIXNUM_FLAG` and `a & b & FIXNUM_FLAG`, which need not box a Float to find that it lacks the flag."""
        if any(isinstance(operand, Unboxed) for operand in operands):
            return self.builder.const(0)
        result = self.builder.const(1)
        for operand in operands:
            self.inliner.observe(self.inliner.node(operand))
            result = self.builder.op("and", self.inliner.convert(operand, INT), result)
        return result

    def hold(self, value: Any) -> None:
        self.builder.path.slots[-1][0] = value

    def take(self) -> Any:
        value = self.builder.path.slots[-1][0]
        self.hold(None)
        return value

    def logical(self, first: ast.expr, operator: ast.boolop, second: ast.expr) -> Any:
        value = self.value(first)
        decided, onward = self.builder.branch(self.truth(value))[:: 1 if isinstance(operator, ast.Or) else -1]
        if isinstance(value, Node) and value.type == BOOL:
            value = self.builder.const(isinstance(operator, ast.Or), BOOL)
        paths = self.attempt([decided] if decided else [], lambda: self.hold(value))
        self.inliner.meet(paths + self.attempt([onward] if onward else [], lambda: self.hold(self.value(second))))
        return self.take()

    def variable(self, name: str) -> Any:
        if name in self.variables:
            return self.builder.path.slots[-1][self.variables[name]]
        free = self.kernel.__code__.co_freevars
        if name in free and self.kernel.__closure__:
            return self.inliner.lift(self.kernel.__closure__[free.index(name)].cell_contents)
        return self.inliner.lift(self.kernel.__globals__.get(name, getattr(builtins, name, None)))

    def element(self, holder: Any, index: Node) -> Any:
        builder = self.builder
        if isinstance(holder, memoryview):
            return builder.load(self.inliner.library.field(holder), index)
        if isinstance(holder, tuple | bytes):
            if index.op == "const" and -len(holder) <= index.data < len(holder):
                return self.inliner.lift(holder[index.data])
            if holder and {type(item) for item in holder} in ({int}, {float}):
                builder.guard(builder.op("ult", index, len(holder)), "kernel")
                return builder.pure("table", INT if type(holder[0]) is int else DOUBLE, index, data=holder)
        return builder.give_up("kernel")

    def unary(self, operator: ast.unaryop, value: Any) -> Node:
        builder = self.builder
        if isinstance(operator, ast.Not):
            return builder.negate(self.truth(value))
        node = self.inliner.node(value)
        if isinstance(operator, ast.Invert):
            return builder.op("xor", as_int(builder, node), -1)
        if node.type == DOUBLE:
            return builder.const(-node.data, DOUBLE) if node.op == "const" else builder.pure("fneg", DOUBLE, node)
        return builder.op("sub", builder.const(0), as_int(builder, node))

    def compare(self, relation: type[ast.cmpop], left: Any, right: Any) -> Node:
        builder = self.builder
        if relation in (ast.Is, ast.IsNot) and right is NONE and left is not None:
            return builder.const((left is NONE) == (relation is ast.Is), BOOL)
        if relation in (ast.In, ast.NotIn) and isinstance(right, tuple | frozenset | bytes):
            found = builder.false
            for item in right:
                found = builder.op("or", found, self.compare(ast.Eq, left, self.inliner.lift(item)))
            return found if relation is ast.In else builder.negate(found)
        if isinstance(left, Unboxed) and isinstance(right, Node) and right.op == "const" and right.data & 3 != 2:
            return builder.const(relation is ast.NotEq, BOOL)  # a Float against nil, say
        return arithmetic.compare(builder, relation, self.inliner.node(left), self.inliner.node(right))


def translate_alone(builder: Builder, library: KernelLibrary, kernel: Kernel, limit: int) -> Facts:
    types, result = signature_of(kernel)
    inliner = Inliner(builder, library, limit)

    def finish(value: Any) -> NoReturn:
        builder.emit("return", VOID, builder.const(0) if result == VOID else inliner.convert(value, result))
        raise Unreachable

    try:
        inliner.inline(kernel, [builder.parameter(type_) if type_ else library.vm for type_ in types], finish=finish)
    except Unreachable:
        return inliner.facts
    raise AssertionError("every path of a kernel returns or gives up")
