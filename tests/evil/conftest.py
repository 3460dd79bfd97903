import pytest

from evilpy import VM

PETS = """
class Dog
  def self.kind = :dog
  def initialize(name = "Rex", age = 3) = (@name, @age = name, age)
  def speak = "#{@name} barks"
end
class Cat
  def self.kind = :cat
  def initialize(name = "Tom", age = 9) = (@age, @name = age, name)
  def speak = "#{@name} mews"
end
class Puppy < Dog; end
def hear(pet) = pet.speak
def failure
  yield
rescue => error
  error
end
pet, tom, pup = Dog.new, Cat.new, Puppy.new("Bit")
[pet, tom, pup].each { |each| 3.times { hear(each) } }
"""


@pytest.fixture
def vm():
    """Two classes that order their variables differently, and a call site that has seen them."""
    vm = VM()
    vm.eval(PETS)
    return vm


@pytest.fixture
def expect(vm):
    """Runs Ruby, in which what ends on a line with `# => X` must inspect as X. Afterwards the heap must be sound."""

    def run(source):
        waiting = []
        for line in source.splitlines():
            waiting.append(line)
            if "# => " in line:
                assert vm.eval("\n".join(waiting)).inspect() == line.rpartition("# => ")[2], line
                waiting.clear()
        assert not "".join(waiting).strip()
        vm.eval("GC.start")
        assert vm.heap.check() == []

    return run
