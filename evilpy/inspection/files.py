"""Writes a file that may hold secrets: whole or not at all, and readable by its owner alone."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from evilpy.inspection.results import InspectionError


@contextmanager
def private_file(path: str) -> Iterator[BinaryIO]:
    target = os.path.realpath(path)
    if os.path.exists(target) and not os.path.isfile(target):
        raise InspectionError(f"cannot write {path}: it is not a regular file")
    temporary = ""
    try:
        descriptor, temporary = tempfile.mkstemp(dir=os.path.dirname(target), prefix=".evilpy-")
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        os.replace(temporary, target)
    except OSError as error:
        raise InspectionError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
