"""include and prepend. Both splice include classes into a super chain; each shares its module's method table."""

from __future__ import annotations

from itertools import takewhile

from evilpy.heap.errors import Raise
from evilpy.heap.heap import Value
from evilpy.heap.id_table import id_table_create
from evilpy.heap.values import has_type
from evilpy.model.caches import CONSTANTS
from evilpy.model.classes import class_alloc, iv_table
from evilpy.model.constants import const_table
from evilpy.model.hierarchy import add_subclass, chain, children, ext_of, inherits, module_of, origin_of, set_super
from evilpy.model.model import Model
from structs.ruby26 import RICLASS_IS_ORIGIN, T_CLASS, T_ICLASS, T_MODULE


def insert_iclass(model: Model, link: Value, position: Value, is_listed: bool = True) -> Value:
    """Puts an include class for one link of a module's chain after `position`."""
    module = module_of(model, link)
    iclass = class_alloc(model, T_ICLASS | model.flags[link] & RICLASS_IS_ORIGIN, module)
    model.RClass_m_tbl[iclass] = model.RClass_m_tbl[link]
    model.ext_iv_tbl[ext_of(model, iclass)] = iv_table(model, module)
    model.ext_const_tbl[ext_of(model, iclass)] = const_table(model, module)
    if is_listed and has_type(model, module, T_MODULE):
        add_subclass(model, module, iclass)
    set_super(model, iclass, model.RClass_super[position])
    set_super(model, position, iclass)
    if model.id_table_num[const_table(model, module)]:
        model.caches.outdate([CONSTANTS])
    return iclass


def include_module(model: Model, klass: Value, module: Value) -> None:
    _refuse_cycle(model, klass, module, "include")
    for target in _with_its_iclasses(model, klass):
        if target == klass or not inherits(model, target, module):
            splice(model, target, origin_of(model, target), module, search_superclasses=True)


def prepend_module(model: Model, klass: Value, module: Value) -> None:
    _refuse_cycle(model, klass, module, "prepend")
    targets = _with_its_iclasses(model, klass)
    if origin_of(model, klass) == klass:
        empty = id_table_create(model)
        for target in targets:
            _move_methods_to_origin(model, target, empty)
    for target in targets:
        splice(model, target, target, module, search_superclasses=False)


def copy_mixins(model: Model, copy: Value, original: Value) -> None:
    """Gives a class's copy include classes of its own, for the same modules in the same order."""
    links = list(takewhile(lambda link: link == original or has_type(model, link, T_ICLASS), chain(model, original)))
    origin = links.index(origin_of(model, original))
    for link in reversed(links[origin + 1 :]):
        if origin_of(model, link) == link:
            include_module(model, copy, module_of(model, link))
    for link in reversed(links[1:origin]):
        if origin_of(model, link) == link:
            prepend_module(model, copy, module_of(model, link))


def _refuse_cycle(model: Model, klass: Value, module: Value, verb: str) -> None:
    if inherits(model, module, klass):
        raise Raise("ArgumentError", f"cyclic {verb} detected")


def _with_its_iclasses(model: Model, klass: Value) -> list[Value]:
    """What a module gains, everything that already includes it gains too.

    As in CRuby, the copy of an origin counts as another include class, so a late prepend can appear twice in a chain.
    """
    return [klass, *children(model, klass)] if has_type(model, klass, T_MODULE) else [klass]


def _move_methods_to_origin(model: Model, klass: Value, empty_table: int) -> None:
    """Lookup starts at the class itself, so its methods must move further along to let a module come first."""
    origin = insert_iclass(model, klass, klass, is_listed=False)
    model.flags[origin] |= RICLASS_IS_ORIGIN
    model.ext_origin[ext_of(model, klass)] = origin
    model.RClass_m_tbl[klass] = empty_table


def _identity(model: Model, link: Value) -> tuple[Value, int]:
    return module_of(model, link), model.flags[link] & RICLASS_IS_ORIGIN


def splice(model: Model, klass: Value, position: Value, module: Value, search_superclasses: bool) -> None:
    heads: dict[Value, Value] = {}  # an origin that is still to be copied, and the copy of the link that it belongs to
    for link in list(chain(model, module)):
        present, moves_position = _find(model, klass, position, link, search_superclasses)
        if present:
            position = present if moves_position else position
            continue
        position = insert_iclass(model, link, position)
        if link in heads:
            model.ext_origin[ext_of(model, heads[link])] = position
        heads[origin_of(model, link)] = position


def _find(model: Model, klass: Value, position: Value, link: Value, search_superclasses: bool) -> tuple[Value, bool]:
    """Where the chain has this link already, and whether later links of the module must go after that place."""
    origin, wanted = origin_of(model, klass), _identity(model, link)
    past_position = in_superclass = False
    for candidate in chain(model, klass):
        if candidate == origin and not search_superclasses:
            break
        past_position |= candidate == position
        if candidate != klass and has_type(model, candidate, T_CLASS):
            in_superclass = True
        elif candidate != klass and _identity(model, candidate) == wanted:
            return candidate, past_position and not in_superclass
    return 0, False
