"""LLVM, through llvmlite: text to object code, and object code to addresses."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import llvmlite.binding as llvm

_library_numbers = itertools.count()


@cache
def host() -> tuple[str, str, object]:
    """All that object code depends on besides its text."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), llvm.llvm_version_info


@cache
def _machine(level: int = 2) -> Any:
    processor, features, _ = host()
    return llvm.Target.from_default_triple().create_target_machine(processor, features, opt=level, jit=True)


@cache
def _linker() -> Any:
    _machine()
    return llvm.create_lljit_compiler()


def _parsed(text: str) -> Any:
    module = llvm.parse_assembly(text)
    module.triple, module.data_layout = _machine().triple, str(_machine().target_data)
    module.verify()
    return module


def _optimized(text: str) -> Any:
    """The IR is folded and in SSA form already, so it needs only tidying before LLVM's code generator."""
    module = _parsed(text)
    passes = llvm.create_new_module_pass_manager()
    passes.add_simplify_cfg_pass()
    passes.add_instruction_combine_pass()
    passes.run(module, llvm.create_pass_builder(_machine(), llvm.create_pipeline_tuning_options(speed_level=1)))
    return module


def object_code(text: str) -> bytes:
    code: bytes = _machine().emit_object(_optimized(text))
    return code


def draft_code(text: str) -> bytes:
    """Made about ten times as fast, with every value in the C stack."""
    code: bytes = _machine(0).emit_object(_parsed(text))
    return code


def assembly(text: str) -> str:
    listing: str = _machine().emit_assembly(_optimized(text))
    return listing


def load(objects: Iterable[bytes], imports: Mapping[str, int], exports: Iterable[str]) -> Any:
    """Gives addresses by name, which last as long as the result does. The C library's functions need no import."""
    builder = llvm.JITLibraryBuilder().add_current_process()
    for code in objects:
        builder.add_object_img(code)
    for name, address in imports.items():
        builder.import_symbol(name, address)
    for name in exports:
        builder.export_symbol(name)
    return builder.link(_linker(), f"library{next(_library_numbers)}")
