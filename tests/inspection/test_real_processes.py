"""Live CRuby processes of every supported version, with Ruby itself as the oracle."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from evilpy.inspection import InspectionError, open_source
from structs import ruby40
from structs.layout import offsetof
from structs.ruby26_runtime import objspace_struct, vm_struct

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reading processes needs Linux")

LIBRARIES = "%w[set time erb optparse stringio strscan zlib pp tempfile].each { |name| require name }"
# The first round warms the call sites, which allocate caches; the second allocates nothing.
COUNT_AND_WAIT = """
  counts, prompt, reply = {}, "waiting\\n".freeze, +"  "
  GC.start
  GC.disable
  2.times { ObjectSpace.count_objects(counts); $stdout.syswrite(prompt); $stdin.sysread(1, reply) }
  counts
"""


def rows(block):
    return {row.name: row.text for row in block.rows}


def all_rows(dump):
    return {name: text for block in dump.blocks for name, text in rows(block).items()}


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def test_counts_equal_count_objects_and_the_heap_is_sound(any_ruby, planted):
    heap = any_ruby.run(LIBRARIES).run(planted[0]).open()
    any_ruby.send(COUNT_AND_WAIT)
    for _ in range(2):
        assert any_ruby.process.stdout.readline() == "waiting\n"
        census = heap.census()
        print(end="!", file=any_ruby.process.stdin, flush=True)
    (expected,) = json.loads(any_ruby.process.stdout.readline())
    assert census.free_slots == expected.pop("FREE")
    assert census.total.count + census.free_slots == expected.pop("TOTAL")
    assert {name: tally.count for name, tally in census.types.items()} == {k: v for k, v in expected.items() if v}
    assert census.classes["Leak"].count == 500
    assert heap.check() == []
    assert heap.ruby == any_ruby.ask("RUBY_VERSION")


def test_names_equal_module_name(any_ruby):
    any_ruby.run(f"{LIBRARIES}; module Café; Crème = Class.new; end; GC.disable")
    named = any_ruby.ask("ObjectSpace.each_object(Module).select(&:name).map { |each| [address(each), each.name] }")
    heap = any_ruby.open().snapshot()
    assert len(named) > 400
    assert [[address, heap.summary(address).label] for address, _ in named] == named
    assert heap.resolve("Café::Crème") == any_ruby.ask("address(Café::Crème)")


def test_planted_leaks_are_traced_by_name(any_ruby, planted):
    code, paths = planted
    any_ruby.run(code).run("""
      class Stacked; end; class Fibered; end
      Thread.new { def nap; mine = Stacked.new; Thread.current[:job] = Fibered.new; $asleep = true; sleep end; nap }
      Thread.pass until $asleep
    """)
    heap = any_ruby.open().snapshot()
    assert {name: heap.why_class(name).holders[0].pattern for name in paths} == paths
    assert heap.why_class("Stacked").holders[0].pattern.endswith(">.<local mine in nap>")
    stack = heap.dump(heap.why_class("Stacked").holders[0].example.steps[0].object.address, limit=99).blocks
    assert [row.name for block in stack for row in block.rows if " in " in row.name] == ["mine in nap"]
    assert heap.why_class("Fibered").holders[0].pattern.endswith(">[:job]")
    leak = any_ruby.ask("address($cache[:rows][7].instance_variable_get(:@owner))")
    assert heap.why(leak).text == "$cache[:rows][7].@owner"
    assert heap.retained("$cache").classes["Leak"].count == 500
    for name in (*paths, "Stacked", "Fibered"):
        path = heap.why_class(name).holders[0].example
        assert heap.resolve(path.text) == path.steps[-1].object.address
    with pytest.raises(InspectionError, match="in place of the star"):
        heap.resolve(paths["Leak"])


@pytest.mark.parametrize("version", ["3.2", "3.3", "3.4", "4.0"])
def test_fiber_storage_and_generated_methods(start_ruby, version):
    ruby = start_ruby(version).run("""
      class Stored; end; class Captured; end; module Host; end
      def define(name) kept = Captured.new; Host.define_method(name) { kept } end
      30.times { |n| define("m#{n}") }
      Thread.new { Fiber[:user] = Stored.new; $asleep = true; sleep }
      Thread.pass until $asleep
    """)
    heap = ruby.open()
    assert heap.why_class("Stored").holders[0].pattern.endswith(">.<storage>[:user]")
    (holder,) = heap.why_class("Captured").holders
    assert (holder.pattern, holder.count) == ("Host.<method *>.<proc>.<local kept>", 30)


def test_holders_that_only_the_runtime_knows(any_ruby):
    any_ruby.run("""
      require "fiddle"
      %w[Waiting Exiting Finalized Registered LastLine].each { |name| Object.const_set(name, Class.new) }
      def pause; mine = Waiting.new; Fiber.yield; end
      def say_goodbye; last = Exiting.new; at_exit { last }; end
      def doom; victim = Finalized.new; ObjectSpace.define_finalizer(victim, proc {}); end
      def read; $_ = LastLine.new; $reader = proc {}; end
      def register
        (variable = Fiddle::Pointer.new(Fiddle.malloc(8)))[0, 8] = [Fiddle.dlwrap(Registered.new)].pack("Q")
        function = Fiddle::Handle::DEFAULT["rb_gc_register_address"]
        Fiddle::Function.new(function, [Fiddle::TYPE_VOIDP], Fiddle::TYPE_VOID).call(variable)
      end
      ($fiber = Fiber.new { pause }).resume
      say_goodbye; read; register; 30.times { doom }
    """).run("GC.start")
    heap = any_ruby.open()
    found = {name: heap.why_class(name).holders[0] for name in "Waiting Exiting Finalized Registered LastLine".split()}
    assert found["Waiting"].pattern == "$fiber.<local mine in pause>"
    assert found["Exiting"].pattern == "<at_exit>.<local last>"
    assert (found["Finalized"].pattern.replace("[*]", ""), found["Finalized"].count) == (
        "<finalizers>.<local victim>",
        30,
    )
    assert found["Registered"].pattern == "<a registered C variable>"
    assert found["LastLine"].pattern.startswith("$reader.")


def test_dump_and_chain_show_what_ruby_says(any_ruby):
    any_ruby.run("""
      module Loud; def speak; super; end; end
      class Dog; prepend Loud; def speak; end; attr_reader :name; private def nap; end; LEGS = 4; @count = 2; end
      REX = Dog.new
      REX.instance_variable_set(:@name, "Rex")
      def REX.fetch; end
      THINGS = [1, :a, 2.5, nil, 2**70, -2**200, "é\\e" * 40, 1e100, "dynamic #{1}".to_sym, { a: 1 }]
      BIG = (1..100).to_h { |n| ["k#{n}", n] }
      BIG.delete("k1")
      class Integer; alias times_before *; def *(other) times_before(other) end; end
    """)
    heap = any_ruby.open()
    assert all_rows(heap.dump("REX"))["@name"] == '"Rex"'
    assert all_rows(heap.dump("Dog")).items() >= {"LEGS": "4"}.items()
    things = all_rows(heap.dump("THINGS"))
    assert [things[f"[{index}]"] for index in (0, 1, 2, 3, 4, 5, 8)] == [
        *("1", ":a", "2.5", "nil", str(2**70), str(-(2**200)), ':"dynamic 1"')
    ]
    assert things["[6]"].startswith('"é\\eé\\e')
    (pairs,) = (block for block in heap.dump("BIG", limit=2).blocks if block.name == "pairs")
    assert (rows(pairs), pairs.omitted) == ({'["k2"]': "2", '["k3"]': "3"}, 97)

    chain = heap.chain("REX", "speak")
    assert [link.kind for link in chain.links[:4]] == ["singleton", "class", "include", "origin"]
    assert [link.name for link in chain.links[2:]] == any_ruby.ask("Dog.ancestors.map(&:name)")
    methods = {method.name: method.visibility for method in chain.links[3].methods}
    assert methods == {"speak": "public", "name": "public", "nap": "private"}
    assert (chain.resolution.link, chain.resolution.supers) == (2, [3])
    assert chain.resolution.method.code.startswith("speak at ")
    assert ("*", "Integer") in [(each.operator, each.class_name) for each in heap.operators().redefined]


@pytest.mark.parametrize("version", ["2.6", "3.2", "4.0"])
def test_sizes_equal_memsize_of(start_ruby, version):
    ruby = start_ruby(version).run("SAMPLES = ['x' * 5000, Array.new(900), (1..99).to_h { |n| [n, n] }, 2**9000]")
    table = ruby.open().objects()
    sizes = dict(zip(table["address"].tolist(), table["bytes"].tolist(), strict=True))
    for address, size in ruby.ask("SAMPLES.map { |each| [address(each), ObjectSpace.memsize_of(each)] }"):
        assert sizes[address] == pytest.approx(size, abs=56)  # 3.3 and later count an inline table's header again


@pytest.mark.parametrize("version", ["2.6", "3.1", "4.0"])
def test_garbage_that_awaits_sweeping_is_not_counted(start_ruby, version):
    ruby = start_ruby(version)
    heap = ruby.open()
    ruby.send("""
      class Junk; end
      GC.disable
      KEPT = []
      200_000.times { |n| junk = Junk.new; KEPT << junk if n % 100 == 0 }
      GC.enable
      GC.start(immediate_sweep: false)
      Process.kill(:STOP, $$)
      ObjectSpace.each_object(Junk).count
    """)
    os.waitid(os.P_PID, ruby.pid, os.WSTOPPED)
    census = heap.census()
    os.kill(ruby.pid, signal.SIGCONT)
    assert "await sweeping" in census.notes[0]
    assert census.classes["Junk"].count == json.loads(ruby.process.stdout.readline())[0] < 2500


def test_buffers_that_thousands_of_objects_share(start_ruby, tmp_path):
    """Walked once for each borrower, these would be ten thousand million elements."""
    ruby = start_ruby("4.0").run("""
      class Last; end
      Wide = Module.new { 2000.times { |n| attr_reader "a#{n}" } }
      def slices(whole) Array.new(20_000) { |n| whole[n..-1] } end
      $lists, $texts = slices(Array.new(500_000, 1) << Last.new), slices("x" * 500_000)
      $extended = Array.new(3000) { Object.new.extend(Wide) }
      GC.start
    """)
    heap = ruby.open().snapshot(tmp_path / "saved")
    assert heap.why_class("Last").holders[0].pattern.startswith("$lists[")
    assert heap.retained("$lists").classes["Last"].count == 1
    assert (heap.check(), heap.diff(open_source(tmp_path / "saved")).changed) == ([], {})
    heap.export(tmp_path / "exported")
    assert (tmp_path / "exported").stat().st_size < 50e6


def test_the_unused_parts_of_stacks_take_no_memory(start_ruby):
    ruby = start_ruby("3.4").run("$fibers = Array.new(1000) { Fiber.new { Fiber.yield }.tap(&:resume) }")
    script = "import sys, evilpy; evilpy.open(sys.argv[1]).check(); print(open('/proc/self/status').read())"
    status = subprocess.check_output([sys.executable, "-c", script, f"pid:{ruby.pid}"], text=True)
    assert int(status.partition("VmHWM:")[2].split()[0]) < 300_000  # KiB, where the stacks span 700,000


def test_garbage_comes_after_what_is_held(start_ruby):
    ruby = start_ruby("3.4").run("class Some; end; GC.disable; $kept = Some.new; 900.times { Some.new }")
    holders = ruby.open().why_class("Some").holders
    assert (holders[0].pattern, holders[-1].pattern) == ("$kept", "(no visible holder)")
    assert holders[-1].count > 890


def test_c_data_is_searched_and_the_guess_is_admitted(start_ruby):
    ruby = start_ruby("3.4").run("class Inside; end; def hide; $walk = [Inside.new].each; nil end; hide; GC.start")
    path = ruby.open().why_class("Inside").holders[0].example
    assert path.text.startswith("$walk.<C data +")
    assert [step.certain for step in path.steps] == [True, False, True]
    assert "cannot see into #<Enumerator" in path.notes[0]


def test_three_snapshots_name_the_leak_and_its_holder(start_ruby):
    ruby = start_ruby("4.0").run("""
      class Request; end; class Passing; end
      SEEN, LOG = {}, +""
      def serve(count)
        count.times { SEEN[SEEN.size] = Request.new; LOG << "." * 10_000 }
        $batch = Array.new(50) { Passing.new }
        GC.start
      end
      serve(10)
    """)
    heap = ruby.open()
    first = heap.snapshot()
    ruby.run("serve(300)")
    second = heap.snapshot()
    ruby.run("$batch = nil; GC.start")
    diff = first.diff(second, heap)
    assert diff.survivors["Request"].count >= 299  # one may have taken the slot of an object that was alive before
    assert "Passing" not in diff.survivors
    assert (diff.holders[0].class_name, diff.holders[0].pattern) == ("Request", "SEEN[*]")
    assert (diff.growing[0].pattern, diff.growing[1].pattern) == ("LOG", "SEEN")
    assert diff.growing[0].bytes > 2_800_000 < diff.resized["String"]
    assert diff.changes[0].object.address == heap.resolve("LOG")


@pytest.mark.parametrize("version", ["3.1", "4.0"])
def test_a_target_that_compacts(start_ruby, version):
    ruby = start_ruby(version).run(
        "class Kept; end; KEPT = Array.new(5000) { Array.new(3) { Kept.new }.last }; GC.start"
    )
    heap = ruby.open()
    ruby.send("loop { KEPT.size.times { |at| KEPT[at] = KEPT[at]; [at] }; GC.compact; sleep 0.01 }")
    counts = [heap.census().classes["Kept"].count for _ in range(10)]
    assert counts == [5000] * 10
    assert heap.why_class("Kept").holders[0].pattern == "KEPT[*]"


def test_a_target_that_runs_yjit(start_ruby, planted):
    ruby = start_ruby("4.0", "--yjit", "--yjit-call-threshold=1")
    assert ruby.ask("RubyVM::YJIT.enabled?")
    heap = ruby.run(planted[0]).open()
    ruby.send("def spin(n) n < 2 ? n : spin(n - 1) + spin(n - 2) end; loop { spin(20) }")
    assert heap.why_class("Leak").holders[0].pattern == planted[1]["Leak"]
    assert state(ruby.pid) in "RS"


def test_a_stripped_library_names_what_it_makes_unavailable(start_ruby, real_ruby, planted, tmp_path):
    library = next(Path(real_ruby("3.4")).parent.parent.glob("lib/libruby.so.3.4.*"))
    subprocess.run(["strip", "-o", tmp_path / "libruby.so.3.4", library], check=True)
    environment = {**os.environ, "LD_PRELOAD": str(tmp_path / "libruby.so.3.4")}
    environment["RUBYLIB"] = start_ruby("3.4").ask("$LOAD_PATH.join(':')")
    heap = start_ruby("3.4", "--disable-gems", env=environment).run(planted[0]).open()
    assert heap.why_class("Leak").holders[0].pattern == planted[1]["Leak"]
    assert any("not stripped" in note for note in heap.overview().notes)
    with pytest.raises(InspectionError, match="not stripped"):
        heap.operators()


def test_a_target_that_exits_midway(start_ruby):
    ruby = start_ruby("3.3")

    def kill_while_copying(stage, done, total):
        if stage == "copying memory":
            os.kill(ruby.pid, signal.SIGKILL)

    heap = ruby.open(progress=kill_while_copying)
    for question in (heap.check, heap.census, lambda: heap.dump("Object"), ruby.open):
        with pytest.raises(InspectionError, match="has exited"):
            question()


def test_the_target_runs_on_when_evilpy_is_killed_during_the_pause(start_ruby):
    ruby = start_ruby("3.2").run("Thread.new { sleep }")
    script = "import sys, time\nfrom evilpy.inspection import open_source\n"
    script += "open_source(sys.argv[1]).source.paused(lambda: (print(flush=True), time.sleep(60)))"
    with subprocess.Popen([sys.executable, "-c", script, f"pid:{ruby.pid}"], stdout=subprocess.PIPE) as reader:
        reader.stdout.readline()
        paused = state(ruby.pid)
        reader.kill()
    assert paused == "t"
    assert ruby.ask("1 + 1") == 2


def test_a_stopped_target_stays_stopped(start_ruby):
    ruby = start_ruby("3.3")
    os.kill(ruby.pid, signal.SIGSTOP)
    os.waitid(os.P_PID, ruby.pid, os.WSTOPPED | os.WNOWAIT)
    assert ruby.open().census().classes["Class"].count > 100
    for _ in range(200):  # it passes through running on its way back to its stop
        if state(ruby.pid) == "T":
            break
        time.sleep(0.01)
    assert state(ruby.pid) == "T"


@pytest.mark.skipif(sys.platform == "linux" and os.getuid() != 0, reason="becoming another user needs root")
def test_an_unprivileged_user_reads_its_own_and_is_told_what_others_need(start_ruby):
    nobody = {"user": 65534, "group": 65534, "extra_groups": [], "cwd": "/"}
    own, foreign = start_ruby("debian", **nobody), start_ruby("debian")
    script = """if True:
        import os, sys
        from evilpy.inspection import InspectionError, open_source
        open_source(sys.argv[1]).census()  # so that all is imported while the files can still be read
        os.setgid(65534); os.setuid(65534)
        for source in sys.argv[1:]:
            try: print(open_source(source).census().classes["Class"].count > 100)
            except InspectionError as error: print(error)
    """
    done = subprocess.run(
        [sys.executable, "-c", script, f"pid:{own.pid}", f"pid:{foreign.pid}"], capture_output=True, text=True
    )
    of_own, of_foreign = done.stdout.splitlines()
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    assert of_own == "True" if not scope.exists() or scope.read_text() == "0\n" else "ptrace_scope" in of_own
    assert "not permitted" in of_foreign
    assert "CAP_SYS_PTRACE" in of_foreign


def test_what_is_not_a_ruby_process_is_refused():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other, pytest.raises(InspectionError, match="not CRuby"):
        open_source(f"pid:{other.pid}")
    with pytest.raises(InspectionError, match="there is no process"):
        open_source(f"pid:{other.pid}")
    with pytest.raises(InspectionError, match="pid:1234"):
        open_source("pid:ruby")


def test_a_patch_release_may_move_the_list_of_pages_a_little(start_ruby, monkeypatch):
    """4.0.2 has objspace a word before where 4.0.6 has it. Here it is the declarations that move."""
    ruby = start_ruby("4.0")
    expected = ruby.open().census().types
    monkeypatch.setattr(ruby40, "rb_vm_t", vm_struct(objspace=offsetof(ruby40.rb_vm_t, "objspace") + 8))
    assert ruby.open().census().types == expected
    monkeypatch.setattr(ruby40, "rb_objspace_t", objspace_struct(8))
    with pytest.raises(InspectionError, match="list of pages is not where"):
        ruby.open()


def test_an_unknown_version_and_an_unknown_build_are_refused(start_ruby):
    ruby = start_ruby("3.3")
    source = ruby.open(write=True).source
    version = source.library.symbol("ruby_version")
    for claimed, message in [(b"3.0.7", "Ruby 3.0.7, which is not supported"), (b"3.4.1", "layout that is not known")]:
        os.pwrite(source.memory.descriptor, claimed, version)
        with pytest.raises(InspectionError, match=message):
            ruby.open()
