import json
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest

from evilpy.ui.verbs import VERBS

APP = """
class Dog
  def initialize(name) = @name = name
  def speak = "Woof"
end
$kennel = {row: [Dog.new("Rex"), Dog.new("Fido")]}
3.times { $kennel[:row][0].speak }
puts "the program's own output"
"""
QUESTIONS = [
    "dump app.rb",
    "dump app.rb Dog --depth 2",
    "chain app.rb Dog",
    "chain app.rb '$kennel[:row][0]' --method speak",
    "graph app.rb $kennel",
    "why app.rb '$kennel[:row][1]'",
    "why app.rb --class Dog",
    "referrers app.rb Dog",
    "retained app.rb $kennel",
    "census app.rb",
    "map app.rb",
    "instances app.rb Dog",
    "check app.rb",
    "snapshot app.rb -o app.snapshot",
    "export app.rb -o app.json",
    "diff app.rb app.rb",
    "diff app.rb app.rb app.rb",
    "layout",
    "layout RString",
    "layout RArray --ruby 1.8 --ruby 2.6 --ruby 4.0",
    "decode 0x000000000050c805 0x0000000000001230",
    "operators app.rb",
    "serials app.rb",
    "caches app.rb",
]


@pytest.fixture(autouse=True)
def app(plain_terminal):
    Path("app.rb").write_text(APP)


@pytest.fixture
def as_json(evilpy):
    def ask(*arguments, **keywords):
        result = evilpy(*arguments, "--json", **keywords)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return ask


@pytest.mark.parametrize("question", QUESTIONS)
def test_each_question_is_answered_in_80_columns_as_json_and_as_a_picture(evilpy, as_json, question):
    arguments = shlex.split(question)
    result = evilpy(*arguments)
    assert result.exit_code == 0, result.output
    assert 0 < max(map(len, result.stdout.splitlines())) <= 80
    assert "\x1b" not in result.stdout
    assert isinstance(as_json(*arguments), dict)
    assert ElementTree.fromstring(evilpy(*arguments, "--svg").stdout).tag.endswith("svg")


@pytest.mark.parametrize("name", [name for name, verb in VERBS.items() if verb.takes])
def test_each_command_has_help_with_an_example(evilpy, name):
    assert f"Examples:\n    evilpy {name} " in evilpy(name, "--help").output


def test_census_has_counts_and_bytes_by_type_and_class(as_json):
    census = as_json("census", "app.rb")
    assert census["classes"]["Dog"] == {"count": 2, "bytes": 80}
    assert census["types"]["T_STRING"]["count"] > 2


def test_dump_shows_the_value_of_the_code_or_else_an_overview(as_json):
    assert as_json("dump", "-e", "x = 1", "-e", '"foo".freeze')["object"]["label"] == '"foo"'
    assert as_json("dump", "-e", "x = [1]; 2", "x")["object"]["type"] == "T_ARRAY"
    assert as_json("dump", "app.rb")["source"] == "app.rb"


def test_on_the_vm_hex_is_an_address_and_decimal_is_ruby(as_json):
    address = as_json("dump", "app.rb", "Dog")["object"]["address"]
    assert as_json("dump", "app.rb", hex(address))["object"]["label"] == "Dog"
    assert as_json("dump", "app.rb", address)["object"]["type"] == "T_FIXNUM"


def test_a_saved_heap_answers_as_the_program_did(evilpy, as_json):
    evilpy("snapshot", "app.rb", "-o", "app.snapshot")
    evilpy("export", "app.rb", "-o", "app.json.gz")
    assert as_json("why", "app.snapshot", "--class", "Dog")["holders"][0]["pattern"] == "$kennel[:row][*]"
    dogs = as_json("instances", "app.json.gz", "Dog")
    assert dogs["count"] == 2
    assert '"Rex"' in evilpy("graph", "app.json.gz", hex(dogs["examples"][0]["address"])).stdout


def test_a_pipe_may_hold_a_program_or_a_dump(evilpy, as_json):
    evilpy("export", "app.rb", "-o", "app.json")
    for name in "app.rb", "app.json":
        assert as_json("census", "-", input=Path(name).read_bytes())["classes"]["Dog"]["count"] == 2


def test_a_snapshot_can_leave_out_the_contents_of_strings(evilpy):
    for option, is_there in ([], True), (["--no-strings"], False):
        evilpy("snapshot", "-e", '$key = "hunter" + "2"', "-o", "app.snapshot", *option)
        assert ("hunter2" in evilpy("dump", "app.snapshot", "$key").stdout) == is_there


def test_diff_compares_any_two_sources(evilpy, as_json):
    evilpy("snapshot", "-e", "", "-o", "empty.snapshot")
    assert as_json("diff", "empty.snapshot", "app.rb")["born"]["Dog"]["count"] == 2


def test_a_program_is_inspected_after_exit_and_its_handlers(as_json):
    assert as_json("dump", "-e", "at_exit { $last = :handler }; exit", "$last")["object"]["label"] == ":handler"


def test_a_program_sees_its_load_path_and_its_data(as_json):
    Path("lib").mkdir()
    Path("lib/part.rb").write_text("PART = 1")
    Path("é b.rb").write_bytes(b'\xef\xbb\xbfrequire "part"\r\n$all = "#{PART} #{DATA.read}"\r\n__END__\r\ntail')
    assert as_json("dump", "-I", "lib", "é b.rb", "$all")["object"]["label"] == '"1 tail"'


def test_decode_reads_what_gdb_printed_from_standard_input(evilpy):
    pasted = "0x7f10:\t0x000000000050c805\t0x0000000000001230\n0x7f20:\t0x00000000006f6f66\t0x0000000000000000\n"
    assert "FL_FREEZE" in evilpy("decode", input=pasted).stdout


def test_disasm_does_not_run_the_program(evilpy):
    listing = evilpy("disasm", "app.rb").stdout
    assert "== disasm: #<ISeq:speak@app.rb:4>" in listing
    assert "the program's own output\n" not in listing


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("census missing.rb", 1, "no such file"),
        ("census .", 1, "not a regular file"),
        ("census empty.json", 1, "is not a core file"),
        ("census -", 1, "is not a core file"),
        ("census binary", 1, "is not a core file"),
        ("census damaged.snapshot", 1, "damaged.snapshot"),
        ("census pid:x", 1, "does not name a process"),
        ("census -e 'raise \"boom\"'", 1, "-e:1:in '<main>': boom (RuntimeError)"),
        ("census -e 'exit 3'", 1, "status 3"),
        ("dump -e 'def'", 1, "syntax error"),
        ("disasm -e 'def'", 1, "syntax error"),
        ("dump app.rb Missing", 1, "uninitialized constant Missing"),
        ("why app.rb 42", 1, "not an object in the heap"),
        ("layout RStrung", 1, "Did you mean RString?"),
        ("layout RString --ruby 9.9", 1, "9.9 is not declared"),
        ("decode xyz", 1, "is not hex"),
        ("snapshot app.rb -o app.rb", 1, "is being read"),
        ("snapshot app.rb -o missing/app.snapshot", 1, "cannot write"),
        ("snapshot app.rb", 2, "-o FILE"),
        ("census", 2, "give a SOURCE"),
        ("census app.rb Dog", 2, "no operand"),
        ("chain app.rb", 2, "say WHAT"),
        ("why app.rb Dog --class Dog", 2, "not both"),
        ("diff app.rb", 2, "A B [C]"),
        ("dump app.rb --depth -1", 2, "--depth"),
        ("census --write -e 1", 2, "--write"),
        ("undo", 2, "No such command"),
        ("shell app.rb -e 1", 2, "not both"),
    ],
)
def test_bad_input_gets_a_reason_and_its_exit_status(evilpy, line, status, message):
    Path("empty.json").touch()
    Path("binary").write_bytes(bytes(range(256)))
    Path("damaged.snapshot").write_bytes(b"PK\x03\x04 cut short")
    result = evilpy(*shlex.split(line))
    assert (result.exit_code, message in result.stderr) == (status, True), result.output
    assert Path("app.rb").read_text() == APP


def test_the_same_verbs_open_a_real_process(as_json, child):
    source = f"pid:{child.pid}"
    assert as_json("census", source)["classes"]["Session"]["count"] == 300
    assert as_json("why", source, "--class", "Session")["holders"][0]["pattern"] == "$sessions[:open][*]"
    address = as_json("instances", source, "Session")["examples"][0]["address"]
    assert as_json("chain", source, hex(address))["links"][0]["name"] == "Session"


@pytest.mark.parametrize(
    ("name", "hint"), [("cencus", "Did you mean census?"), ("app.rb", "evilpy run FILE"), ("undo", "evilpy shell")]
)
def test_an_unknown_command_gets_a_hint(evilpy, name, hint):
    result = evilpy(name)
    assert (result.exit_code, hint in result.output) == (2, True)


def test_help_is_a_command_too(evilpy):
    assert evilpy("help").output == evilpy("--help").output
    assert evilpy("help", "dump").output == evilpy("dump", "--help").output


def test_chain_takes_a_method_as_ruby_writes_it(evilpy):
    assert evilpy("chain", "-e", "1", "Array#sum").output == evilpy("chain", "-e1", "Array", "--method", "sum").output
