"""Text from a heap stays text in a terminal, HTML, SVG and JSON."""

import base64
import io
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from rich.console import Console

from evilpy.ui.output import as_json
from evilpy.ui.reader import replies
from evilpy.ui.session import Session
from evilpy.ui.terminal import show, to_svg
from evilpy.ui.views import compose

# Short, so that no view cuts it before its end. The same bytes are a string, a key, a method's name and a path.
SETTING = r"""
TEXT = "<x>\e]0;[b]\"&{}\u202e\u009b\r"
class Box
  attr_accessor :held
  def inspect = TEXT + "\xff"
  define_method(TEXT) { 1 }
  class_eval("def run = held", TEXT)
end
box = Box.new
$all = {TEXT => box, TEXT.to_sym => TEXT + "\xff"}
2.times { box.run }
text = TEXT.dup.freeze
"""
QUESTIONS = [
    "box",
    "TEXT",
    "dump $all --depth 3",
    "dump Box",
    "chain box",
    "chain box --method run",
    "graph",
    "graph $all",
    "why $all.values[1]",
    "referrers box",
    "retained TEXT",
    "caches",
    "scope",
    "disasm Box#run",
    "text.unfreeze",
    "dry-run text.unfreeze",
    "snapshot\nbox.held = TEXT.dup\ndiff",
    "break run\nbox.run\nwhere\nunbreak\ncontinue",
]
OWN_TAGS = {"div", "span", "table", "tr", "td", "details", "summary", "img"}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.pictures = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        assert tag in OWN_TAGS
        assert set(dict(attributes)) <= {"style", "class", "open", "alt", "src"}
        if tag == "img":
            self.pictures.append(base64.b64decode(dict(attributes)["src"].partition(",")[2]).decode())


def is_harmless(text):
    return text.replace("\n", "").replace("\xa0", "").isprintable()


@pytest.mark.parametrize("question", QUESTIONS)
def test_in_every_medium(question):
    session = Session()
    session.vm.eval(SETTING)
    drawn = ""
    for result, _ in replies(session, question):
        terminal = Console(file=io.StringIO(), force_terminal=True, width=200)
        show(compose(result), terminal)
        drawn += re.sub(r"\x1b\[[\d;]*m", "", terminal.file.getvalue())
        html = result._repr_html_()
        assert is_harmless(html)
        for picture in [*Page(html).pictures, to_svg(compose(result))]:
            assert not any(element.tag.endswith("}x") for element in ElementTree.fromstring(picture).iter())
        assert json.loads(as_json(result))
    assert is_harmless(drawn)
    assert r"<x>\e]0;[b]" in drawn


def test_in_errors(shell, evilpy):
    for output in shell(SETTING, "raise TEXT"), evilpy("dump", "-e", f"{SETTING}raise TEXT").output:
        assert is_harmless(output.replace("\t", ""))
        assert r"<x>\e]0;[b]" in output
