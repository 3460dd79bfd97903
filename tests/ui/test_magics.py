import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from evilpy import Ref


@pytest.fixture
def ipython(tmp_path):
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}), ipython_dir=str(tmp_path))
    shell.run_line_magic("load_ext", "evilpy")
    yield shell
    shell.cleanup()
    InteractiveShell.clear_instance()


@pytest.fixture
def cell(ipython):
    def run(text):
        outcome = ipython.run_cell(text, store_history=True)
        outcome.raise_error()
        return outcome.result

    return run


def test_ruby_cells_and_python_cells_share_a_heap(cell):
    cell("%%ruby\nword = 'a'.dup\nword << 'b'")
    assert cell("vm.eval('word').to_python()") == "ab"
    word = cell("%ruby word")
    assert isinstance(word, Ref)
    assert "RSTRING_EMBED_LEN_MASK" in word._repr_html_()


def test_a_cell_shows_its_output_its_edits_and_its_value_but_not_nil(cell):
    with capture_output() as shown:
        cell("%%ruby\nputs 'printed'\nword = 'a'.dup.freeze\nword.unfreeze\ncheck\nnil")
    assert shown.stdout == "printed\n"
    edit, value, verdict = (output.data for output in shown.outputs)
    assert ("FL_FREEZE" in edit["text/html"], value["text/plain"]) == (True, '=> "a"')
    assert "No problem" in verdict["text/html"]


def test_a_magic_returns_its_data_and_leaves_rubys_dollars_and_braces_alone(cell):
    cell("rows = 'of Python'\n%ruby $rows = [Object.new]")
    assert cell("%why $rows.then { _1[0] }").text == "$rows[0]"
    assert cell("%census --json")["classes"]["Object"]["count"] >= 2


def test_other_operands_can_use_pythons_variables(cell):
    cell("name = 'saved heap'\n%snapshot -o '{name}'\n%attach '{name}'")
    assert cell("%census").source == "saved heap"
    cell("%detach")
    assert cell("%census").source == "the VM"


def test_an_error_is_rubys_report_with_the_cell_as_its_place(ipython, capsys):
    assert not ipython.run_cell("%%ruby\n1\nraise 'boom'", store_history=True).success
    report = capsys.readouterr().out
    assert "In[1]:2:in '<main>': boom (RuntimeError)" in report
    assert "Traceback" not in report


def test_a_new_vm_takes_the_magics_with_it(cell):
    cell("%ruby x = 1")
    cell("from evilpy import VM\nvm = VM()")
    assert cell("%ruby defined?(x)").to_python() is None


def test_code_stays_paused_from_one_cell_to_the_next(cell):
    cell("%%ruby\ndef double(n) = n * 2\nbreak double\ndouble(1)")
    cell("%ruby n = 21")
    assert cell("%continue").text == "42"


def test_tables_go_straight_into_pandas(cell):
    cell("%ruby class Dog; end; $dogs = Array.new(7) { Dog.new }")
    assert (pd.DataFrame(cell("vm.objects()"))["class"] == "Dog").sum() == 7
    assert pd.DataFrame(cell("%why --class Dog").holders)["pattern"].tolist() == ["$dogs[*]"]
