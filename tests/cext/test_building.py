"""`evilpy cext build`, and what `require` refuses."""

import shutil
import subprocess
from functools import partial

import pytest

from evilpy import VM, RubyError
from evilpy.cext.api import CLASSES, FUNCTIONS
from evilpy.cext.build import BuildError, build
from evilpy.cext.core_methods import core_method
from evilpy.cext.headers import STRUCTS, abi_marker
from evilpy.cext.link import MOST_WORDS
from evilpy.vm.conversions import responds_to
from structs.layout import fields, sizeof


def folder_with(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


EXTCONF = """\ufeffrequire "mkmf"
abort "no stdio" unless have_header("stdio.h") && !have_header("no/such.h")
have_func("rb_ary_push") && have_func("rb_enc_get", "ruby/encoding.h") && have_library("m", "cbrt")
have_func("rb_no_such_function")
have_type("struct timespec", "time.h") && have_struct_member("struct timespec", "tv_nsec") && check_sizeof("short")
$CFLAGS << ' -fvisibility=hidden -DGREETING="\\\\"from flags\\\\""'
$INCFLAGS << " -I$(srcdir)/../../vendor"
$VPATH << "$(srcdir)/../../vendor"
$srcs = %w[deep.c helper.c plus.cpp]
$defs << "-DCHOICE=#{with_config("choice", 1)}"
abort "a command's status is wrong" if system("exit 3") || $?.exitstatus != 3 || !system({"A" => "b"}, "test $A = b")
File.write(File.join(__dir__, "written.h"), "#define WRITTEN #{`echo 7`}")
create_header
create_makefile "nested/deep"
""".replace("\n", "\r\n")
DEEP = """#include <ruby.h>
#include "written.h"
#include "helper.h"
#if !(HAVE_STDIO_H && HAVE_RB_ARY_PUSH && HAVE_RB_ENC_GET && HAVE_TYPE_STRUCT_TIMESPEC && HAVE_STRUCT_TIMESPEC_TV_NSEC)
#error a question got the wrong answer
#elif HAVE_NO_SUCH_H || HAVE_RB_NO_SUCH_FUNCTION
#error something was found that is not there
#endif
void define_plus(void);
void Init_deep(void)
{
    VALUE product = INT2FIX(WRITTEN * helper() * CHOICE);
    rb_define_global_const("FACTS", rb_ary_new3(3, rb_str_new2(GREETING), product, INT2FIX(SIZEOF_SHORT)));
    define_plus();
}
"""
PLUS = """#include <ruby.h>
#include <ruby/re.h>
#include <ruby/thread.h>
#include <ruby/util.h>
#include <string>
static VALUE accent(VALUE, VALUE text)
{
    return rb_utf8_str_new_cstr((std::string(StringValueCStr(text)) + "é").c_str());
}
extern "C" void define_plus() { rb_define_global_function("accent", accent, 1); }
"""


def test_a_gem_as_people_save_it_builds_and_is_left_untouched(evilpy, tmp_path):
    files = {
        "ext/deep/extconf.rb": EXTCONF,
        "ext/deep/deep.c": DEEP,
        "ext/deep/plus.cpp": PLUS,
        "ext/deep/unused.c": "!",
    }
    files |= {"vendor/helper.h": "int helper(void);", "vendor/helper.c": "int helper(void) { return 3; }"}
    gem, output = folder_with(tmp_path / "é my $gem", files), tmp_path / "out put"
    before = contents(gem)
    run = evilpy("cext", "build", gem / "ext/deep", "-o", output, "--", "--with-choice=2")
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout.endswith(f"built {output}/nested/deep.so\n")
    assert contents(gem) == before
    run = evilpy("run", "-I", output, "-e", 'require "nested/deep.so"; p FACTS, accent("é")')
    assert run.stdout == '["from flags", 42, 2]\n"éé"\n'
    with pytest.raises(BuildError, match=r"Build the extension's own folder: .*ext/deep"):
        build(gem)


MAKEFILE = 'require "mkmf"\ncreate_makefile "x"'


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"x.c": "void Init_x(void) { oops }"}, r"(?s)x\.c does not compile:.*x\.c:1:.*oops"),
        (
            {
                "x.c": "#include <ruby.h>\nvoid Init_y(void) { rb_thread_create(); rb_gc_stat(); mine(); }",
                "extconf.rb": MAKEFILE,
            },
            "no function Init_x.*\n.*not supported by evilpy: rb_gc_stat, rb_thread_create\n.*defines: mine$",
        ),
        (
            {
                "x.c": "#include <ruby.h>\nvoid Init_x(void) { rb_io_t *io; rb_thread_create(rb_cStat, MINE); }",
                "extconf.rb": f"{MAKEFILE} if $CFLAGS << ' -Werror=implicit-function-declaration'",
            },
            r"(?s)does not compile:.*not supported by evilpy: rb_cStat, rb_io_t, rb_thread_create$",
        ),
        ({"x.c": "#include <ruby/debug.h>"}, r"not supported by evilpy: ruby/debug\.h$"),
        ({"x.c": "", "extconf.rb": 'require "mkmf"'}, "without calling create_makefile"),
        ({"x.c": "", "extconf.rb": 'abort "libfoo is missing"'}, "extconf.rb failed with status 1"),
        ({"extconf.rb": MAKEFILE}, "no C source"),
        ({"notes.txt": ""}, "has no extconf.rb and no C source"),
    ],
    ids=["syntax", "unlinked", "undeclared", "header", "no makefile", "abort", "no sources", "nothing"],
)
def test_a_failure_names_its_cause_and_leaves_nothing(files, expected, tmp_path):
    before = contents(folder_with(tmp_path, files))
    with pytest.raises(BuildError, match=expected):
        build(tmp_path)
    assert contents(tmp_path) == before


def test_no_compiler(evilpy, tmp_path):
    run = evilpy("cext", "build", folder_with(tmp_path, {"x.c": ""}), CC="", PATH=str(tmp_path))
    assert run.returncode == 1
    assert run.stderr.startswith("Error: there is no C compiler: cc was not found.")


def test_a_bad_setting_is_named(tmp_path, monkeypatch):
    folder_with(tmp_path, {"x.c": ""})
    with pytest.raises(BuildError, match=r"x\.c is not a folder"):
        build(tmp_path, tmp_path / "x.c")
    monkeypatch.setenv("CC", "cc '")
    with pytest.raises(BuildError, match="CC is not a command: no closing quotation"):
        build(tmp_path)


def test_a_library_for_cruby_is_refused_before_any_of_it_runs(tmp_path):
    source = f"""#include <stdio.h>
        __attribute__((constructor)) static void run(void) {{ fopen("{tmp_path}/ran", "w"); }}
        void rb_define_module(const char *); void Init_foreign(void) {{ rb_define_module("Foreign"); }}"""
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "foreign.so"], input=source, text=True, check=True
    )
    with pytest.raises(RubyError, match=r"built for CRuby.*evilpy cext build DIR"):
        VM().eval(f'require "{tmp_path}/foreign"')
    assert not (tmp_path / "ran").exists()


def test_other_files_are_refused_with_the_reason(built, tmp_path):
    library, vm = (built / "shout.so").read_bytes(), VM()
    marker_end = library.index(abi_marker()) + len(abi_marker())
    for name, (data, expected) in {
        "empty": (b"", "not a C extension built by evilpy"),
        "older": (library.replace(abi_marker(), abi_marker()[:-8] + b"????????"), "another version of evilpy"),
        "damaged": (b"text" + library, "cannot be loaded: invalid ELF header"),
        "cut": (library[:marker_end], "cut short"),
        "renamed": (library, "has no function Init_renamed, but Init_shout"),
    }.items():
        (tmp_path / f"{name}.so").write_bytes(data)
        with pytest.raises(RubyError, match=expected) as caught:
            vm.eval(f'require "{tmp_path}/{name}"')
        assert caught.value.class_name == "LoadError"


def test_a_script_comes_before_a_library_of_the_same_name(built, tmp_path):
    shutil.copy(built / "shout.so", folder_with(tmp_path, {"shout.rb": '$first = defined?(Shout); require "shout.so"'}))
    code = f'$: << "{tmp_path}"; require "shout"; [$first, defined?(Shout)]'
    assert VM().eval(code).to_python() == [None, "constant"]


def test_the_structs_in_the_headers_are_those_of_the_heap(evilpy, tmp_path):
    assert evilpy("cext", "headers", tmp_path).returncode == 0
    facts = [f"sizeof({struct.c_type}) == {sizeof(struct)}" for struct in STRUCTS]
    facts += [
        f"offsetof({struct.c_type}, {leaf.path}) == {leaf.offset}" for struct in STRUCTS for leaf in fields(struct)
    ]
    headers = sorted(path.relative_to(tmp_path) for path in tmp_path.glob("ruby/*.h"))
    source = "".join(
        [*(f"#include <{name}>\n" for name in headers), *(f'_Static_assert({fact}, "");\n' for fact in facts)]
    )
    command = ["cc", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", f"-I{tmp_path}", "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)


def test_every_declaration_leads_somewhere(vm_with):
    assert max(len(function.c_types) for function in FUNCTIONS) <= MOST_WORDS
    names = [name for function in FUNCTIONS for name in (function.name, *function.synonyms)]
    assert len(names) == len(set(names))
    with vm_with("shout").looking() as machine:
        assert all(map(machine.core_class, CLASSES.values()))
        forwarded = [function.function for function in FUNCTIONS if isinstance(function.function, partial)]
        assert len(forwarded) > 50
        for function in forwarded:
            owner, name = machine.core_class(function.args[0]), function.args[1]
            is_own = function.func.__name__ == "_forward_to_module"
            assert responds_to(machine, owner, name) if is_own else core_method(machine, owner, name)
