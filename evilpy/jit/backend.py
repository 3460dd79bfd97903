"""LLVM, through llvmlite: text to object code, and object code to addresses."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import Any

import llvmlite.binding as llvm

_library_numbers = itertools.count()


@cache
def _machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = llvm.get_host_cpu_features().flatten()
    target = llvm.Target.from_default_triple()
    return target.create_target_machine(llvm.get_host_cpu_name(), features, opt=2, jit=True)


@cache
def _linker() -> Any:
    _machine()
    return llvm.create_lljit_compiler()


def _optimized(text: str) -> Any:
    """The IR is folded and in SSA form already, so it needs only tidying before LLVM's code generator."""
    module = llvm.parse_assembly(text)
    module.triple, module.data_layout = _machine().triple, str(_machine().target_data)
    module.verify()
    passes = llvm.create_new_module_pass_manager()
    passes.add_simplify_cfg_pass()
    passes.add_instruction_combine_pass()
    passes.run(module, llvm.create_pass_builder(_machine(), llvm.create_pipeline_tuning_options(speed_level=1)))
    return module


@lru_cache(maxsize=256)  # the text of a kernel is the same in each VM
def object_code(text: str) -> bytes:
    code: bytes = _machine().emit_object(_optimized(text))
    return code


def assembly(text: str) -> str:
    listing: str = _machine().emit_assembly(_optimized(text))
    return listing


def load(text: str, imports: Mapping[str, int], exports: Iterable[str]) -> Any:
    """Gives addresses by name, which last as long as the result does. The C library's functions need no import."""
    builder = llvm.JITLibraryBuilder().add_object_img(object_code(text)).add_current_process()
    for name, address in imports.items():
        builder.import_symbol(name, address)
    for name in exports:
        builder.export_symbol(name)
    return builder.link(_linker(), f"library{next(_library_numbers)}")
