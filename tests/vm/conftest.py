import pytest

from evilpy import VM


@pytest.fixture
def vm():
    return VM()
