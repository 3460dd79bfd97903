"""The test extensions, built once for evilpy and once for CRuby."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from evilpy.cext.build import build

EXTENSIONS = Path(__file__).parent / "extensions"
EXAMPLE = Path(__file__).parents[2] / "examples" / "shout"


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The folder to put in $LOAD_PATH."""
    folder = tmp_path_factory.mktemp("built")
    for source in (EXTENSIONS / "probe", EXTENSIONS / "careless", EXAMPLE):
        build(source, folder, report=pytest.fail)
    return folder


@pytest.fixture(scope="session")
def built_for_cruby(tmp_path_factory, real_ruby):
    """With the system's compiler, since the one that built this Ruby may not be here."""
    folder = tmp_path_factory.mktemp("built_for_cruby")
    query = 'puts RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir")'
    includes = subprocess.check_output([real_ruby("4.0"), "-e", query], text=True).splitlines()
    sources = sorted(EXTENSIONS.glob("probe/*.c"))
    flags = ["-shared", "-fPIC", "-O1", "-w", *(f"-I{include}" for include in includes)]
    subprocess.run(["cc", *flags, *sources, "-o", folder / "probe.so"], check=True)
    return folder


@pytest.fixture
def evilpy():
    def run(*arguments, **environment):
        command = [sys.executable, "-m", "evilpy", *map(str, arguments)]
        options = {"capture_output": True, "encoding": "utf-8", "errors": "replace", "timeout": 300}
        return subprocess.run(command, env=os.environ | environment, check=False, **options)

    return run


@pytest.fixture
def vm_with(built, tmp_path):
    """Makes a VM that has required a copy of an extension, since each file can belong to only one."""
    from evilpy import VM

    def make(name, **options):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        vm = VM(**options)
        vm.eval(f"require {str(shutil.copy(built / f'{name}.so', folder))!r}")
        return vm

    return make
