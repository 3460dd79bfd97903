"""The object model, asked through Ruby: self and the definee, ancestry, caches, copies and what is refused."""

import random
import subprocess

import pytest

from evilpy import VM, RubyError

DEFINEE = """
class C; end
OBJ = C.new
$found = nil
[Object, C].each do |klass|
  klass.define_singleton_method(:method_added) { |name| $found = self if name == :probe }
end
[C, OBJ].each do |object|
  object.define_singleton_method(:singleton_method_added) { |name| $found = singleton_class if name == :probe }
end
"""
PROBE = "(def probe; end; [self, $found])"


@pytest.fixture(scope="module")
def vm():
    shared = VM()
    shared.eval(DEFINEE)
    return shared


def ask(vm, source):
    return vm.eval(source).to_python()


@pytest.mark.parametrize(
    ("context", "self_and_definee"),
    [
        ("%s", "self, Object"),
        ("class C; %s; end", "C, C"),
        ("C.class_eval { %s }", "C, C"),
        ("C.class_eval '%s'", "C, C"),
        ("C.instance_eval { %s }", "C, C.singleton_class"),
        ("OBJ.instance_eval { %s }", "OBJ, OBJ.singleton_class"),
        ("OBJ.instance_eval '%s'", "OBJ, OBJ.singleton_class"),
        ("class C; def outer = %s; end; OBJ.outer", "OBJ, C"),
        ("class C; def self.outer = %s; end; C.outer", "C, C"),
        ("C.define_method(:outer) { %s }; OBJ.outer", "OBJ, Object"),
        ("OBJ.send :eval, '%s'", "self, Object"),
        ("class << OBJ; %s; end", "OBJ.singleton_class, OBJ.singleton_class"),
    ],
)
def test_self_and_the_default_definee(vm, context, self_and_definee):
    assert vm.eval(context % PROBE).inspect() == vm.eval(f"[{self_and_definee}]").inspect()


def test_object_id_is_half_the_address(vm):
    thing = vm.eval("thing = Object.new")
    assert ask(vm, "thing.object_id * 2") == thing.address
    assert ask(vm, "[nil, true, false, 21, 2**62 - 1].map(&:object_id)") == [8, 20, 0, 43, 2**63 - 1]


def test_instance_eval_makes_no_singleton_class_until_a_def_needs_one(vm):
    plain = vm.eval("plain = C.new; plain.instance_eval { @a = 1 }; plain")
    assert vm.machine.klass[plain.address] == vm.eval("C").address
    vm.eval("plain.instance_eval { def own = 1 }")
    assert vm.machine.klass[plain.address] != vm.eval("C").address


def test_a_warm_call_site_sees_every_kind_of_edit(vm):
    seen = ask(
        vm,
        """
        base = Class.new { def who = "base" }
        leaf = Class.new(base)
        mixin = Module.new
        object = leaf.new
        [
          -> {}, -> { leaf.include(mixin) }, -> { mixin.define_method(:who) { "mixin" } },
          -> { leaf.define_method(:who) { "leaf" } }, -> { leaf.prepend(Module.new { def who = "front #{super}" }) },
          -> { leaf.remove_method(:who) }, -> { mixin.remove_method(:who) }, -> { def object.who = "own" },
          -> { object.singleton_class.send(:private, :who) }, -> { object.singleton_class.undef_method(:who) },
        ].map { |edit| edit.call; object.who rescue $!.message[0, 7] }
        """,
    )
    assert seen == [
        "base",
        "base",
        "mixin",
        "leaf",
        "front leaf",
        "front mixin",
        "front base",
        "own",
        "private",
        "undefin",
    ]


def test_copies_and_method_objects_leave_a_sound_heap():
    vm = VM()
    vm.eval("""
        module Lent; def name = "lent"; end
        class Wide; attr_accessor :a; prepend Lent; def initialize = (@a = @b = @c = @d = @e = 1); end
        kept = [Wide.new.extend(Comparable).clone, Wide.dup.new, Lent.instance_method(:name).bind(1), binding.dup]
        kept << 1.method(:+).to_proc.dup << Wide.instance_method(:a)
        GC.start
    """)
    assert vm.heap.check() == []
    assert ask(vm, "[kept[0].a, kept[1].name, kept[2].call, kept[4].call(2)]") == [1, "lent", "lent", 3]


@pytest.mark.parametrize(
    "source", ["Thread.new {}", "Ractor.new {}", "Module.new { refine(String) {} }", "Queue.new.pop"]
)
def test_what_is_not_supported_says_so(vm, source):
    with pytest.raises(RubyError, match="is not supported") as caught:
        vm.eval(source)
    assert caught.value.class_name == "NotImplementedError"


def mixing_program(seed):
    """Four modules and three classes in a line, mixed into one another in a random order."""
    choose = random.Random(seed)
    names = ["A", "B", "C", "D", "X", "Y", "Z"]
    lines = [
        f"module Seed{seed}",
        *(f"module {name}; def path = ['{name}', *(super if defined?(super))]; end" for name in names[:4]),
    ]
    lines += ["class X; end", "class Y < X; def path = ['Y', *(super if defined?(super))]; end", "class Z < Y; end"]
    for _ in range(6):
        target, verb, module = choose.choice(names), choose.choice(["include", "prepend"]), choose.choice(names[:4])
        lines.append(f"{target}.{verb}({module}) rescue $log << $!.message")
    return "\n".join([*lines, f"$log << [{', '.join(names)}].map(&:ancestors) << Z.new.path", "end"])


def test_random_mixins_give_the_ancestors_that_cruby_gives(real_ruby):
    program = "\n".join(["$log = []", *map(mixing_program, range(40)), ""])
    command = [real_ruby("4.0"), "--disable-gems"]
    wanted = subprocess.run(command, input=program + "$log.each { p it }", capture_output=True, text=True, check=True)
    assert ask(VM(), program + "$log.map(&:inspect)") == wanted.stdout.splitlines()
