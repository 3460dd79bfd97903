"""See and edit Ruby's memory. The names below load on first use, so that importing one subpackage stays cheap."""

lazy from evilpy.api.errors import EditRefused, HeapFault, RubyError, StaleRef, UndoError
lazy from evilpy.api.ref import Ref
lazy from evilpy.api.vm import VM
lazy from evilpy.inspection import InspectionError
lazy from evilpy.inspection import open_source as open
lazy from evilpy.ui.magics import load as load_ipython_extension  # noqa: F401 (`%load_ext evilpy` calls it)

__all__ = ["VM", "EditRefused", "HeapFault", "InspectionError", "Ref", "RubyError", "StaleRef", "UndoError", "open"]
