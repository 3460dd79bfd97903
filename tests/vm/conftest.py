import sys
from pathlib import Path

import pytest

from evilpy import VM

sys.path.append(str(Path(__file__).parent))  # for the helpers that lie beside the tests


@pytest.fixture
def vm():
    return VM()
