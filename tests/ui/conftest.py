import subprocess

import pytest
from click.testing import CliRunner

from evilpy.ui.cli import main

LEAKY_CHILD = """
class Session; end
WORD = "kept".dup.freeze
$sessions = {open: Array.new(300) { Session.new }}
$stdout.sync = true
puts "ready"
puts WORD.frozen? while gets
"""


@pytest.fixture(autouse=True)
def plain_terminal(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("EVILPY_DEBUG", "1")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    for name in "FORCE_COLOR", "NO_COLOR":
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def evilpy():
    """Runs a command in this process. A Python exception that escapes it fails the test."""

    def invoke(*arguments, input=""):
        return CliRunner().invoke(main, [str(each) for each in arguments], input=input, catch_exceptions=False)

    return invoke


@pytest.fixture
def shell(evilpy):
    """Pipes lines to the shell, and gives what it printed."""

    def converse(*lines, arguments=()):
        result = evilpy("shell", *arguments, input="\n".join(lines) + "\n")
        assert result.exit_code == 0, result.output
        return result.output

    return converse


@pytest.fixture
def child(real_ruby):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([real_ruby("2.6"), "--disable-gems", "-e", LEAKY_CHILD], **pipes) as process:
        assert process.stdout.readline() == "ready\n"
        yield process
