"""Files as people really save them run as they do in CRuby, and bad ones get a clear message."""

import subprocess
import sys

import pytest

BODY = """\
=begin
A document.
=end
text = <<~TEXT
  héllo
    world
TEXT
p text, "a
b", %w[c
d], 1 +
  2, "e\\
f", __LINE__, "g".frozen?, __ENCODING__
"""
FORMS = {
    "plain": BODY,
    "crlf": BODY.replace("\n", "\r\n"),
    "bom": "\ufeffp 1\n" + BODY,
    "bom_crlf_magic": "\ufeff# frozen_string_literal: true\r\n" + BODY.replace("\n", "\r\n"),
    "shebang": "#!/usr/bin/env ruby\n# encoding: utf-8\n# frozen_string_literal: true\n" + BODY,
    "binary": "# -*- coding: binary -*-\n" + BODY + 'p "#{1}".encoding',
    "no_final_newline": BODY.rstrip(),
    "heredoc_at_the_end": "p <<A\na\nA",
    "comment_at_the_end": "p 1 # one",
    "empty": "",
    "data": "p DATA.read\n__END__\nnot ) Ruby\né",
    "data_crlf": "p DATA.read\r\n__END__\r\none\r\n",
    "data_empty": "p DATA.read\n__END__",
    "ctrl_z": "p 1\n\x1a",
    "ctrl_d": "p 1\n\x04p 2",
    "nul": "p 1\n\0p 2",
    "nul_in_text": "p 'a\0b\x04' # \0\np 2",
    "lone_cr_and_form_feed": "p 1,\r2\n\fp 3",
    "accents": "é = 1; Ñ = 2; @é = $é = 3; def ü = 4\np é, Ñ, @é, $é, ü, :é, {é: 1}",
}


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, capture_output=True, stdin=subprocess.DEVNULL, check=False)


def evilpy(folder, source):
    (folder / "a é.rb").write_bytes(source)
    return run(sys.executable, "-m", "evilpy", "run", "a é.rb", cwd=folder)


@pytest.mark.parametrize("form", FORMS)
def test_a_file_runs_as_in_cruby(form, real_ruby, tmp_path):
    ours = evilpy(tmp_path, FORMS[form].encode())
    theirs = run(real_ruby("4.0"), "-Eutf-8", "a é.rb", cwd=tmp_path)
    assert (ours.stdout, ours.stderr, ours.returncode) == (theirs.stdout, b"", 0)
    assert theirs.returncode == 0


def test_a_syntax_error_shows_its_place_and_nothing_runs(tmp_path):
    ours = evilpy(tmp_path, b"puts 1\r\nputs(2 3)\r\n")
    assert (ours.stdout, ours.returncode) == (b"", 1)
    assert ours.stderr.decode().splitlines() == [
        "a é.rb:2: syntax error: unexpected '3'",
        "  2 | puts(2 3)",
        "    |        ^ (SyntaxError)",
    ]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_file_in_a_wide_encoding_is_refused_by_name(tmp_path, encoding):
    ours = evilpy(tmp_path, "puts 1\n".encode(encoding))
    assert ours.returncode == 1
    assert b"UTF-16 or UTF-32 is not supported" in ours.stderr


def test_an_uncaught_exception_prints_as_in_cruby(real_ruby, tmp_path):
    source = b"class Cart\n  def total = [0].each { 1 / it }\nend\nbegin\n  Cart.new.total\nrescue\n  raise 'no'\nend\n"
    ours = evilpy(tmp_path, source)
    assert (ours.stderr, ours.returncode) == (run(real_ruby("4.0"), "a é.rb", cwd=tmp_path).stderr, 1)
