"""The heaps that the tests inspect: fresh VMs, and child Rubies that they start, question and end."""

import json
import subprocess
from pathlib import Path

import pytest

from evilpy.core.startup import new_machine
from evilpy.inspection import Host, open_source, open_vm
from evilpy.vm.entry import entered
from evilpy.vm.evaluation import start_main_script

VERSIONS = ["2.6", "2.7", "3.1", "3.2", "3.3", "3.4", "4.0", "debian"]

# Evaluates each line that it is sent, and answers in JSON.
SERVER = """
require "json"
require "objspace"
def address(object) ObjectSpace.dump(object)[/0x\\h+/].hex end
$stdout.sync = true
while (line = $stdin.gets)
  answer = begin; [eval(JSON.parse(line)[0], TOPLEVEL_BINDING)]; rescue Exception => error; [nil, error.class.name]; end
  puts JSON.generate(answer)
end
"""


class Child:
    def __init__(self, command, **options):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options)
        self.pid = self.process.pid

    def send(self, code):
        print(json.dumps([code]), file=self.process.stdin, flush=True)

    def ask(self, code):
        """The value of some Ruby, or the name of the class of what it raised."""
        self.send(code)
        return json.loads(self.process.stdout.readline())[-1]

    def run(self, code):
        assert self.ask(f"{code}\nnil") is None
        return self

    def open(self, **options):
        return open_source(f"pid:{self.pid}", **options)

    def end(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def start_ruby(real_ruby):
    """Starts a Ruby of some version. "debian" is the system's, which is stripped."""
    children = []

    def start(version, *arguments, **options):
        if version == "debian" and not Path("/usr/bin/ruby").exists():
            pytest.skip("needs the system's ruby")
        ruby = "/usr/bin/ruby" if version == "debian" else real_ruby(version)
        children.append(Child([ruby, "-W0", *arguments, "-e", SERVER], **options))
        return children[-1].run("")

    yield start
    for child in children:
        child.end()


@pytest.fixture(params=VERSIONS)
def any_ruby(request, start_ruby):
    child = start_ruby(request.param)
    child.version = "3.1" if request.param == "debian" else request.param
    return child


@pytest.fixture
def planted():
    """Ruby that hides one object of each class in a different kind of place, and the path that should be found."""
    code = """
      class Leak; def initialize(id) @id = id; @name = "leak #{id} " * 9 end; end
      class Row; def initialize(owner) @a = @b = @c = 1; @owner = owner end; end
      %w[Closed Tagged Member Listed Keyed Crowded Anonymous].each { |name| Object.const_set(name, Class.new) }
      def plant
        $cache = { rows: Array.new(500) { |id| Row.new(Leak.new(id)) } }
        $text = +"abc"
        $text.instance_variable_set(:@tag, Tagged.new)
        $point = Struct.new(:x, :y, :z, :w).new(1, 2, 3, Member.new)
        crowded = Class.new
        20.times { |n| ($crowd = crowded.new).instance_variable_set("@v#{n}", n) }
        $crowd.instance_variable_set(:@last, Crowded.new)
      end
      def closure; secret = Closed.new; [1].map { proc { secret } }[0] end
      module Registry; @all = [1, Listed.new]; TABLE = (1..20).to_h { |n| [n, n] }.merge("k" => Keyed.new); end
      plant
      CALLBACK = closure
      GC.start
    """
    paths = {
        "Leak": "$cache[:rows][*].@owner",
        "Closed": "CALLBACK.<local secret>",
        "Tagged": "$text.@tag",
        "Member": "$point.w",
        "Listed": "Registry.@all[1]",
        "Keyed": 'Registry::TABLE["k"]',
        "Crowded": "$crowd.@last",
    }
    return code, paths


@pytest.fixture
def live():
    """Runs Ruby on a fresh VM, and gives an Inspector of it that also has `run`, `buffer`, `pins` and `machine`."""

    def start(code):
        machine, pins = new_machine(), []

        def run(code):
            with entered(machine):
                machine.finish(start_main_script(machine, code.encode(), "test.rb"))
            return heap

        host = Host(
            pins=lambda: pins,
            iseq_label=lambda handle: machine.iseqs[handle].iseq.name,
            local_names=lambda handle: machine.iseqs[handle].iseq.locals,
        )
        heap = open_vm(machine.memory.buffer, host)
        vars(heap).update(run=run, buffer=machine.memory.buffer, pins=pins, machine=machine)
        return run(code)

    return start
