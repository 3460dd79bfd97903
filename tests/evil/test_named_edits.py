"""What the named edits keep, and whom they leave alone."""

import pytest

from evilpy import EditRefused

SOUND = {
    "class= keeps the names of variables": """
        pet.class = Cat; hear(pet) # => "Rex mews"
        pet.instance_variable_get(:@age) # => 3
        pet.class = Class.new { attr_reader :age }; pet.age # => 3
    """,
    "class= keeps variables outside the slot, and hidden ones": """
        (1..9).each { pet.instance_variable_set("@v#{it}", it) }
        pet.class = Cat; [pet.instance_variable_get(:@v9), hear(pet)] # => [9, "Rex mews"]
        class Text < String; def initialize = (@other = @tag = 0); attr_reader :tag; end; Text.new
        word = +"word"; word.instance_variable_set(:@tag, 7); word.class = Text; word.tag # => 7
        error = ArgumentError.new("kept"); error.class = KeyError; error # => #<KeyError: kept>
    """,
    "class= between structs of one length": """
        A, B = Struct.new(:x, :y), Struct.new(:u, :v)
        A.new(1, 2).tap { it.class = B } # => #<struct B u=1, v=2>
    """,
    "unfreeze leaves the literal, the symbol and the key": """
        def literal = "speak"
        table = { "speak" => 1 }; text = "speak".freeze; literal
        text.unfreeze.upcase! # => "SPEAK"
        [literal, :speak.to_s, table["speak"], table.keys, "speak".freeze]
        # => ["speak", "speak", 1, ["speak"], "speak"]
    """,
    "unfreeze leaves the literal of the running loop": """
        Array.new(3) { "ab".freeze.unfreeze << "c" } # => ["abc", "abc", "abc"]
    """,
    "unfreeze leaves those who share the bytes": """
        long = ("abc" * 20).freeze; tail = long[30..]; copy = long.dup
        long.unfreeze.replace("x" * 60); long.tr!("x", "y")
        [tail == "abc" * 10, copy == "abc" * 20, copy.match(/c/).string == copy, long[0]] # => [true, true, true, "y"]
    """,
    "unfreeze leaves names, patterns and matches": """
        Dog.name.unfreeze << "!"; Dog.name # => "Dog"
        match = "hello".match(/ll/); match.string.unfreeze.clear; match.pre_match # => "he"
        table = {}; table[+"key"] = 1; table.keys[0].unfreeze << "s"; table["key"] # => 1
    """,
    "unfreeze thaws the singleton class too": """
        pet.singleton_class; pet.freeze.unfreeze; def pet.sit = :sits
        pet.sit # => :sits
    """,
    "swap leaves the literal and the key": """
        def literal = "left"
        table = { "left" => 1 }; left, right = "left".freeze, +"right"
        left.swap(right); [left, right, literal, table] # => ["right", "left", "left", {"left" => 1}]
        def span = (1..2)
        span.swap(5..6); span # => 1..2
    """,
    "swap rehashes the tables that hold a key": """
        one, two = [1], [2]; table = { one => :one, 3 => 4 }.freeze
        large = (1..30).to_h { [it, it] }.merge(two => :two)
        one.swap(two); [table[[2]], table[[1]], large[[1]]] # => [:one, nil, :two]
    """,
    "swap moves singletons and outside variables": """
        def pet.speak = "#{super}!"
        pet.swap(tom)
        [hear(pet), hear(tom), tom.singleton_class.attached_object.equal?(tom)] # => ["Tom mews", "Rex barks!", true]
        one, two = [1], [2]; one.instance_variable_set(:@tag, :one); one.swap(two); GC.start
        [one.instance_variables, two.instance_variable_get(:@tag)] # => [[], :one]
    """,
    "swap of two hashes during an iteration": """
        one, two = { a: 1 }, { b: 2 }; one.each { one.swap(two) }
        [one.merge!(c: 3), two.merge!(d: 4)] # => [{b: 2, c: 3}, {a: 1, d: 4}]
    """,
    "swapped classes keep their metaclasses, subclasses and instances": """
        Dog.const_set(:LEGS, 4); class Dog; def legs = LEGS; prepend(Module.new { def speak = super.upcase }); end
        meta = Dog.singleton_class; Dog.swap(Cat)
        [hear(pet), hear(tom), hear(pup), tom.legs] # => ["Rex mews", "TOM BARKS", "Bit mews", 4]
        [Dog.kind, Cat.kind, Puppy.kind] # => [:cat, :dog, :cat]
        [Dog.subclasses, Cat.subclasses, Puppy.superclass.equal?(Dog)] # => [[Puppy], [], true]
        [meta.equal?(Dog.singleton_class), meta.attached_object.equal?(Dog)] # => [true, true]
        Cat.instance_method(:legs).owner.equal?(Cat) && Cat.ancestors[1].equal?(Cat) # => true
    """,
    "swapped modules reach their includers": """
        module Up; SIDE = 1; def way = :up; end; module Down; SIDE = 2; def way = :down; end
        Dog.include(Up); pet.way; Dog::SIDE; Up.swap(Down); [pet.way, Dog::SIDE] # => [:down, 2]
        Up.swap_method_tables(Down); pet.way # => :up
    """,
    "superclass= moves class methods and constants too": """
        Cat::LIVES = 9; class Puppy; def lives = LIVES; end
        Puppy.superclass = Cat; [hear(pup), Puppy.kind, pup.lives] # => ["Bit mews", :cat, 9]
        [Dog.subclasses, Cat.subclasses] # => [[], [Puppy]]
    """,
    "removing modules": """
        module Absent; end; [Dog.uninclude(Absent), pet.unextend(Absent), Absent.uninclude(Absent)] # => [nil, nil, nil]
        module Loud; def speak = super.upcase; end
        Dog.prepend(Loud); hear(pup) # => "BIT BARKS"
        Dog.uninclude(Loud); [hear(pup), Dog.ancestors.first(2)] # => ["Bit barks", [Dog, Object]]
    """,
    "a block that chooses no place changes nothing": """
        module Tame; end; Dog.include(Tame)
        [Dog.include_between(Tame) { false }, Dog.include?(Tame)] # => [nil, true]
    """,
    "singleton edits keep the names of variables": """
        def pet.speak = "#{super}!"
        pet.detach_singleton_class; [hear(pet), pet.class.superclass, pet.class.kind] # => ["Rex barks!", Dog, :dog]
        tom.grab_singleton_methods(Dog); tom.kind # => :dog
        Dog.swap_singleton_class(Puppy); [Dog.respond_to?(:kind), Puppy.kind] # => [false, :dog]
    """,
    "variables are swapped and shared by name": """
        pet.swap_instance_variables(tom); [hear(pet), hear(tom)] # => ["Tom barks", "Rex mews"]
        other = Dog.new("Max"); pet.share_instance_variables(tom); tom.instance_variable_set(:@name, "Kit")
        pet.instance_variable_set(:@new, 1)
        [hear(pet), hear(other), tom.instance_variable_get(:@new)] # => ["Kit barks", "Max barks", 1]
    """,
    "become redirects every kind of reference": """
        old, new = [:old], [:new]; OLD = $old = old; def constant = OLD
        constant; holder = Dog.new(old); long = Array.new(9, old).tap(&:shift); closure = -> { old }
        table = { old => old }; fiber = Fiber.new { held = $old; Fiber.yield; held }; fiber.resume
        def within(local) = (local.become($new); local)
        $new = new; within(old).equal?(new) # => true
        found = [old, constant, $old, holder.instance_variable_get(:@name), *long, closure.(), table[[:new]]]
        found << fiber.resume
        found.all? { it.equal?(new) } # => true
    """,
    "become leaves bytes that merely look like a reference": """
        old = Object.new; bytes = [old.internal.to_i].pack("Q") * 8; before = bytes.unpack("Q*")
        old.become(pet); [old.equal?(pet), bytes.unpack("Q*") == before] # => [true, true]
    """,
    "method tables": """
        Dog.internal.m_tbl[:speak] = Cat.internal.m_tbl[:speak]; hear(pup) # => "Bit mews"
        Dog.internal.m_tbl[:talk] = Cat.instance_method(:speak); pet.talk # => "Rex mews"
        Dog.internal.m_tbl.map { |name, entry| name } # => [:initialize, :speak, :talk]
        Dog.internal.m_tbl.delete(:speak); failure { hear(pet) }.class # => NoMethodError
        Dog.internal.m_tbl = Cat.internal.m_tbl; class Cat; def purr = :purr; end
        [hear(pet), pet.purr] # => ["Rex mews", :purr]
    """,
    "an edited operator sets its flag": """
        def add(a, b) = a + b
        add(5, 3); Integer.internal.m_tbl[:+] = Integer.internal.m_tbl[:-]; add(5, 3) # => 2
    """,
    "what the headers say": """
        [1.direct_value?, 1e300.direct_value?, "".internal_type == RubyInternal::T_STRING] # => [true, false, true]
        [pet.internal_ptr.to_i.ptr2ref.equal?(pet), pet.internal.klass.super.ptr2ref] # => [true, Object]
        [pet.singleton_class == pet.actual_class, Puppy.actual_superclass] # => [true, Dog]
        Dog.actual_ancestors.map { it.inspect[/[\\w ]+(?= 0x|$)/] }
        # => ["Dog", "Object", "include class of Kernel", "BasicObject", "nil"]
        tom.classification.then { [it[1], it[2], it.count(it.last)] } # => [Cat, #<Class:Cat>, 2]
        ("x" * 40).internal.then { [it.len, it.as.heap.ptr[0, 2], it.class] } # => [40, "xx", RubyInternal::RString]
        [[7, 8].internal.ary[1], RubyInternal::RBasic.size, 1e300.internal.value] # => [17, 16, 1.0e+300]
    """,
    "a program's own Empty is its own": """
        class Empty < Dog; end; require "evilr"; Empty.superclass # => Dog
    """,
    "a delegator passes on the names that the edits have taken": """
        require "delegate"; SimpleDelegator.new(Struct.new(:flags).new(3)).flags # => 3
    """,
    "what evil.rb documents": """
        obj = "Hello World".freeze; obj.unfreeze; obj.sub!("World", "You!")
        [obj.frozen?, obj] # => [false, "Hello You!"]
        [5, :foo, "foo"].map(&:direct_value?) # => [true, true, false]
        bar, qux = Class.new { def bar = 1 }, Class.new { def qux = 2 }
        Class.new { inherit bar, qux }.new.then { [it.bar, it.qux] } # => [1, 2]
        failure { Class.new(KernellessObject) { def inspect = "" }.new.methods }.class # => NoMethodError
        greet = Class.new { def greet = "#{inspect} says hi" }.instance_method(:greet)
        [failure { greet.bind([]) }.class, greet.force_bind([]).call] # => [TypeError, "[] says hi"]
        block = proc { speak }; block.self = tom; [block.call, block.self.class] # => ["Tom mews", Cat]
    """,
}


@pytest.mark.parametrize("name", SOUND)
def test_edit_leaves_a_sound_heap(name, vm, expect):
    expect(SOUND[name])
    assert not vm.machine.tampered


REFUSALS = [
    ("1", "klass", "Cat", "immediate value"),
    ("pet", "klass", "Hash", "the object is T_OBJECT, but instances of Hash are T_HASH"),
    ("pet", "klass", "Kernel", "expected a class"),
    ("pet", "klass", "tom.singleton_class", "singleton class"),
    ("Dog", "klass", "Class", "metaclass"),
    ("Struct.new(:a).new", "klass", "Struct.new(:a, :b)", "of length 1"),
    ("proc {}", "klass", "Binding", "laid out by Proc"),
    ("Dog", "superclass", "Puppy", "cycle"),
    ("Dog", "superclass", "Dog", "cycle"),
    ("Dog", "superclass", "String", "incompatible internal types"),
    ("pet", "swap", "nil", "immediate value"),
    ("pet", "swap", "Dog", "incompatible internal types"),
    ("Dog", "swap", "Puppy", "cycle"),
    ("Dog", "swap", "Array", "incompatible internal types"),
    ("pet", "swap", "'made up'.to_sym", "Symbol"),
    ("pet", "swap", "Fiber.new {}", "Fiber"),
    ("Dog", "become", "Cat", "instances and methods need it"),
    ("Dog", "inherit", "String", "incompatible internal types"),
    ("pet", "share_instance_variables", "[]", "not both T_OBJECT"),
    ("pet", "push_singleton_class", "Dog", "cycle"),
    ("1e300", "push_singleton_class", "Class.new", "no singleton class"),
    ("Dog", "set_singleton_class", "Class.new", "metaclass"),
    ("String.instance_method(:upcase)", "force_bind", "[]", "the receiver is T_ARRAY"),
]


@pytest.mark.parametrize(("receiver", "edit", "argument", "reason"), REFUSALS)
def test_refusal_gives_its_reason_and_changes_no_byte(vm, receiver, edit, argument, reason):
    receiver, argument = vm.eval(receiver), vm.eval(argument)
    before, steps = vm.machine.read(0, 4 << 20), vm.history.labels
    with pytest.raises(EditRefused, match=reason):
        setattr(receiver, edit, argument) if edit in ("klass", "superclass") else getattr(receiver, edit)(argument)
    assert vm.machine.read(0, 4 << 20) == before
    assert vm.history.labels == steps


def test_a_class_with_instances_cannot_be_a_singleton(expect):
    expect("""
        failure { pet.push_singleton_class(Cat) }.message[/Cat is in use/] # => "Cat is in use"
        spare = Class.new { def speak = super.upcase }; spare.new; pet.push_singleton_class(spare)
        hear(pet) # => "REX BARKS"
    """)


@pytest.mark.parametrize(
    "source",
    [
        "Dog.internal.m_tbl[:shout] = String.internal.m_tbl[:upcase]; pet.shout",
        "Dog.internal.m_tbl[:x] = Struct.new(:x).internal.m_tbl[:x]; pet.x",
        "Dog.include(Array.to_module); pet.first",
        "Dog.swap_method_tables(Hash.dup); pet.size",
        "list = [1, 2]; size = list.method(:size); list.swap({}); size.call",
        "list = [1, 2, 3]; list.each { list.swap(Object.new) }",
    ],
)
def test_a_builtin_with_the_wrong_receiver_faults(vm, source):
    assert vm.eval(f"begin; {source}; rescue HeapFault; $!.message; end").to_python().count("where T_") == 1
