"""Files, require and load, in a folder of their own, against what real Ruby prints there."""

import subprocess
import sys

import pytest

from evilpy import VM, RubyError

PRELUDE = """
def show
  p yield
rescue ScriptError, StandardError => error
  puts "#{error.class}: #{error.message}"
end
"""
PROGRAMS = {
    "reading and writing": r"""
        show { File.write("é x.txt", "one\ntwo\r\nthree") }
        show { File.open("é x.txt", "a") { |file| file.puts "", [], [1, [2]]; file.printf("%d", 3); file << 4 } }
        show { [File.read("é x.txt"), File.readlines("é x.txt", chomp: true), File.size("é x.txt")] }
        show { File.open("é x.txt") { |f| [f.gets, f.lineno, f.read(3), f.pos, f.each_line.to_a, f.eof?, f.rewind] } }
        show { File.open("é x.txt", "r+") { |file| file.read(2); file.write("Z"); file.rewind; file.read } }
        show { File.write("bom", "\u{feff}text"); File.read("bom", encoding: "bom|utf-8") }
        show { File.read("missing") }
        show { File.open("bom") { |file| file.write "x" } }
        show { File.open("bom").tap(&:close).read }
    """,
    "require": """
        Dir.mkdir "lib"
        $LOAD_PATH.unshift File.expand_path("lib")
        File.write("lib/counted.rb", "$count = ($count || 0) + 1")
        File.write("lib/auto.rb", "module Auto; VALUE = 1; end")
        File.write("lib/broken.rb", "raise 'in the file'")
        File.write("lib/singleton.rb", "OWN = true")
        show { [require("counted"), require("./lib/counted.rb"), load("counted.rb"), $count] }
        show { autoload :Auto, "auto"; [autoload?(:Auto), Auto::VALUE, autoload?(:Auto)] }
        2.times { show { require "broken" } }
        show { require "singleton"; [OWN, defined?(Singleton)] }
        show { require "nowhere" }
    """,
    "wrapped load": """
        File.write("wrapped.rb", "def helper = 1; LIMIT = helper; $seen = to_s")
        show { [load("wrapped.rb", true), defined?(LIMIT), defined?(helper), $seen] }
        show { Module.new.tap { |wrapper| load("wrapped.rb", wrapper) }::LIMIT }
    """,
}


def output(command, folder, source):
    folder.mkdir()
    (folder / "main.rb").write_text(PRELUDE + source, encoding="utf-8")
    return subprocess.run([*command, "main.rb"], cwd=folder, capture_output=True, check=True, timeout=120).stdout


@pytest.mark.parametrize("name", PROGRAMS)
def test_prints_what_cruby_prints(name, real_ruby, tmp_path):
    expected = output([real_ruby("4.0"), "-Eutf-8"], tmp_path / "theirs", PROGRAMS[name])
    assert output([sys.executable, "-m", "evilpy", "run"], tmp_path / "ours", PROGRAMS[name]) == expected


@pytest.mark.parametrize(
    "source",
    ['require "yaml"', 'require "net/http"', "Thread.new {}", "system('true')", "trap('INT') {}", "Pathname.new('a')"],
)
def test_what_is_missing_says_so(source):
    with pytest.raises(RubyError, match="not supported by evilpy"):
        VM().eval(source)


@pytest.mark.parametrize("name", ["json", "stringio", "benchmark"])
def test_a_program_s_own_file_comes_before_the_standard_library(name, tmp_path):
    (tmp_path / f"{name}.rb").write_text("OWN = true")
    assert VM().eval(f"$LOAD_PATH.unshift {str(tmp_path)!r}; require {name!r}; OWN").to_python() is True
