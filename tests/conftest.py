"""Fixtures that every test package shares."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

RUBIES = Path(os.environ.get("EVILPY_RUBIES", Path(__file__).parent.parent / ".rubies"))


@pytest.fixture(scope="session")
def real_ruby():
    """Finds a real CRuby by version. Without one the test is skipped, except in CI, where it fails."""

    def find(version):
        ruby = RUBIES / version / "bin" / "ruby"
        if not ruby.exists():
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up(f"needs CRuby {version} in {RUBIES / version}; .ci/run installs it")
        return str(ruby)

    return find
