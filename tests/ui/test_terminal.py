"""The shell in a pseudo-terminal."""

import os
import re
import sys
from pathlib import Path

import pexpect
import pytest

from evilpy.ui.session import Session
from evilpy.ui.shell.completion import completions

COLOUR = re.compile(r"\x1b\[(?:\d+;)*(?:3[0-7]|9[0-7])(?:;\d+)*m")


class Terminal:
    def __init__(self, command, **variables):
        environment = {**os.environ, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", **variables}
        self.process = pexpect.spawn(
            sys.executable, ["-m", "evilpy", command], env=environment, encoding="utf-8", timeout=60
        )
        self.seen = ""
        self.prompt()

    def wait_for(self, pattern):
        self.process.expect(pattern)
        self.seen += self.process.before + self.process.after

    def prompt(self):
        self.wait_for(r"\x1b\[\?2004h")  # bracketed paste goes on each time that the prompt starts to read

    def enter(self, keys):
        """Gives what is printed before the next prompt, without its styles."""
        self.process.send(keys + "\r")
        self.prompt()
        return re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", self.process.before)

    def leave(self):
        self.process.sendeof()
        self.process.expect(pexpect.EOF)
        self.process.close()
        return self.process.exitstatus


def test_typing_pasting_completing_and_interrupting():
    terminal = Terminal("shell")
    assert "=> :speak_up" in terminal.enter("def speak_up\r:woof\rend")
    assert "=> :legs" in terminal.enter("class Dog\rdef legs = 4\rend")
    terminal.process.send("speak_\t")
    terminal.wait_for("up")
    assert "=> :woof" in terminal.enter("")
    pasted = terminal.enter("\x1b[200~kept = [1]\n  .map { _1 + 1 }\nwhy kept\nkept.sum\x1b[201~")
    assert re.findall(r"=> (.*)\r", pasted) == ["[2]", "2"]
    terminal.process.send("puts 6 * 7111; loop {}\r")
    terminal.wait_for("42666")
    terminal.process.sendintr()
    terminal.wait_for("Interrupt")
    terminal.prompt()
    terminal.process.send("half a line\x03")
    terminal.prompt()
    assert "=> [2]" in terminal.enter("kept")
    assert COLOUR.search(terminal.seen)
    assert terminal.leave() == 0

    history = Path("evilpy/history")
    assert "+def speak_up\n+  :woof\n+end\n" in history.read_text()
    assert "+class Dog\n+  def legs = 4\n+end\n" in history.read_text()
    assert history.stat().st_mode & 0o077 == 0


def test_the_tour_waits_for_each_line_and_no_color_is_respected():
    terminal = Terminal("tour", NO_COLOR="1")
    assert '=> "hello"' in terminal.enter("")
    assert "FL_FREEZE" in terminal.enter("")
    assert not COLOUR.search(terminal.seen)
    assert terminal.leave() == 0


@pytest.fixture(scope="module")
def session():
    session = Session()
    session.vm.eval("""
      class Dog; LEGS = 4; def speak = 1; def spin = $ran = true; private def secret = 1; end
      pet = Dog.new; $pack = [pet]; @pen = 1; $ran = false
    """)
    return session


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cen", ["census"]),
        ("dump pet.sp", ["speak", "spin"]),
        ("pet.sec", []),
        ("pet.spin.fro", []),
        ("x = pe", ["pet"]),
        ("Dog::L", ["LEGS"]),
        ("Do", ["Dog"]),
        ("$pac", ["$pack"]),
        ("@p", ["@pen"]),
        ('"text".bytesi', ["bytesize"]),
        ("pet.internal.kla", ["klass"]),
        ("pet.internal.klass.ptr.class_s", ["class_serial"]),
        ("$pack.internal.as.", ["ary", "heap"]),
        ("Missing.x", []),
        ("dump pet --d", ["--depth"]),
        ("layout RStri", ["RString"]),
        ("layout RString --ruby 2.", ["2.6", "2.7"]),
        ("help ref", ["referrers"]),
    ],
)
def test_completion_runs_none_of_the_program(session, line, expected):
    assert completions(session, line)[1] == expected
    assert session.vm.eval("$ran").to_python() is False
