"""One layer of views over any Ruby heap: the VM's, a process's, a core's, a snapshot's or a dump file's."""

from evilpy.inspection.inspector import Inspector
from evilpy.inspection.results import InspectionError, plain
from evilpy.inspection.sources import is_source, open_source
from evilpy.inspection.sources.vm import Host, open_vm

__all__ = ["Host", "InspectionError", "Inspector", "is_source", "open_source", "open_vm", "plain"]
