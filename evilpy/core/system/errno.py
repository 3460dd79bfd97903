"""One class under Errno for each error number of this system."""

from __future__ import annotations

import errno
import os

from evilpy.heap.values import fixnum
from evilpy.model.boot import pin
from evilpy.model.classes import new_class
from evilpy.model.constants import const_store
from evilpy.vm.builtins import Int, Name, primitive
from evilpy.vm.machine import Machine


def install(vm: Machine) -> None:
    namespace, parent = vm.core_class("Errno"), vm.core_class("SystemCallError")
    classes = {number: pin(vm, new_class(vm, parent)) for number in errno.errorcode}
    synonyms = [(getattr(errno, name), name) for name in dir(errno) if name.startswith("E")]
    for number, name in [*errno.errorcode.items(), *synonyms]:
        const_store(vm, namespace, vm.intern(name), classes[number])
        const_store(vm, classes[number], vm.intern("Errno"), fixnum(number))


@primitive
def errno_name(vm: Machine, number: Int) -> Name | None:
    return errno.errorcode.get(number)


@primitive
def errno_message(vm: Machine, number: Int) -> str:
    return os.strerror(number) if number in errno.errorcode else f"Unknown error {number}"
