"""See and edit Ruby's memory. The names below load on first use, so that importing one subpackage stays cheap."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evilpy.api.errors import EditRefused, HeapFault, RubyError, StaleRef, UndoError
    from evilpy.api.ref import Ref
    from evilpy.api.vm import VM
    from evilpy.inspection import InspectionError
    from evilpy.inspection import open_source as open

__all__ = ["VM", "EditRefused", "HeapFault", "InspectionError", "Ref", "RubyError", "StaleRef", "UndoError", "open"]

_HOMES = {"VM": "api.vm", "Ref": "api.ref", "InspectionError": "inspection", "open": "inspection"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'evilpy' has no attribute {name!r}")
    home = importlib.import_module(f"evilpy.{_HOMES.get(name, 'api.errors')}")
    return getattr(home, "open_source" if name == "open" else name)


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(ipython: object) -> None:
    """What `%load_ext evilpy` calls."""
    from evilpy.ui.magics import load

    load(ipython)
