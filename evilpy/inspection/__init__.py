"""One layer of views over any Ruby heap: the VM's, a process's, a core's, a snapshot's or a dump file's."""

from evilpy.inspection.inspector import Inspector
from evilpy.inspection.results import InspectionError, plain

__all__ = ["InspectionError", "Inspector", "plain"]
