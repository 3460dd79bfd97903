"""Runs the examples of README.md and docs/*.md. In what they expect, `...` matches anything.

```ruby     one fresh VM for each block; the statement that ends on a line with `# => X` must inspect as X
```pycon    doctest, with one namespace and one empty folder for each page
```console  each `$ ` line, with the `> ` lines after it, runs in sh, in one empty folder for each page and 80 columns
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*\n(?:>(?: .*)?\n)*)((?:(?!\$ ).*\n)*)", re.MULTILINE)


def blocks(page, language):
    """The number of each block's first line, and its text."""
    text = page.read_text(encoding="utf-8")
    found = (match for match in FENCE.finditer(text) if match[1] == language)
    return [(text.count("\n", 0, match.start(2)) + 1, match[2]) for match in found]


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


def matches(expected, actual):
    return doctest.OutputChecker().check_output(expected, actual, doctest.ELLIPSIS)


@pytest.fixture(autouse=True)
def plain_terminal(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("FORCE_COLOR", raising=False)


@pytest.mark.parametrize(
    ("page", "first_line", "code"),
    [pytest.param(page, *block, id=f"{page.name}:{block[0]}") for page in PAGES for block in blocks(page, "ruby")],
)
def test_ruby_example(page, first_line, code):
    from evilpy import VM

    vm, waiting = VM(), []
    for number, line in enumerate(code.splitlines(), first_line):
        waiting.append(line)
        if "# => " in line:
            vm.eval("\n".join(["$example = begin", *waiting, "end"]))
            expected, actual = line.rpartition("# => ")[2].strip(), vm.eval("$example.inspect").to_python()
            assert matches(expected, actual), f"{page.name}:{number}: {line}\ngives {actual}"
            waiting.clear()
    vm.eval("\n".join(waiting))


@pytest.mark.parametrize("page", pages_with("pycon"))
def test_python_examples(page):
    runner, namespace, report = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS, verbose=False), {}, []
    for first_line, code in blocks(page, "pycon"):
        test = doctest.DocTestParser().get_doctest(code, namespace, page.name, str(page), first_line - 1)
        runner.run(test, out=report.append, clear_globs=False)
        namespace = test.globs
    assert not runner.failures, "".join(report)


@pytest.mark.parametrize("page", pages_with("console"))
def test_console_examples(page):
    for first_line, session in blocks(page, "console"):
        assert session.startswith("$ "), f"{page.name}:{first_line}: a console block starts with a command"
        for typed, expected in COMMAND.findall(session):
            command = re.sub(r"^> ?", "", typed, flags=re.MULTILINE)
            output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
            actual = subprocess.run(command, shell=True, input="", timeout=120, check=False, **output).stdout
            assert matches(expected.strip(), actual.strip()), f"{page.name}:{first_line}: $ {typed}gives\n{actual}"


@pytest.mark.parametrize("page", [pytest.param(page, id=page.name) for page in PAGES])
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?![a-z]+:|#)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
