"""Each lesson runs in a real kernel, and still says what its committed output says."""

import os
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

LESSONS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", ())]


def answers(notebook):
    """The values of Ruby cells, which the prose relies on. Addresses move whenever the core library changes."""
    texts = (output.get("data", {}).get("text/plain", "") for output in outputs(notebook))
    return [re.sub(r"0x[0-9a-f]+", "0x", text) for text in texts if text.startswith("=> ")]


def kinds(notebook):
    return [{output.output_type for output in cell.get("outputs", ())} for cell in notebook.cells]


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
def test_lesson(lesson, monkeypatch, real_ruby):
    if "subprocess" in lesson.read_text(encoding="utf-8"):
        monkeypatch.setenv("PATH", f"{Path(real_ruby('3.4')).parent}{os.pathsep}{os.environ['PATH']}")
    committed = nbformat.read(lesson, as_version=4)
    fresh = NotebookClient(nbformat.read(lesson, as_version=4), timeout=120).execute()
    assert answers(fresh) == answers(committed)
    assert kinds(fresh) == kinds(committed)
    assert not re.search(r"/(tmp|home|opt|usr|root|work)/|<script", str(outputs(committed)))
