"""Writes random bits and words into slots and tables, then calls, prints, collects, verifies and undoes.

    python tests/evil/fuzzer.py --trials 100000 --batch 25 --jit eager

A trial is one write, the use of the object that it damaged, and an undo, after which all bytes must be as they were.
A collection and a check of the whole heap cost as much as ten trials, so a batch of trials shares them: it makes all
its writes again, then collects, calls, verifies and undoes.
The exit status is 1 after any Python exception, hang or wrong undo.
"""

import argparse
import faulthandler
import random
import signal
import sys
import time
import traceback
from collections import Counter
from pathlib import Path

from evilpy import VM, HeapFault, RubyError
from evilpy.heap import journal
from evilpy.heap.heap import STATE, WORD
from evilpy.heap.pages import SLOT_SIZE, cell_start, each_slot, is_object, page_kind
from structs.evilvm import PAGE_SIZE, PAGE_TABLE_ADDRESS, vm_state

SPECIMENS = Path(__file__).with_name("specimens.rb")
HANG_SECONDS = 20
WARM_SHARE = 0.25  # an undo drops all caches, so some trials fill them before they write
MOST_WORDS_OF_A_BLOCK = 24


class Hang(BaseException):
    pass


def on_timer(number, frame):
    raise Hang


class Fuzzer:
    def __init__(self, jit, is_verbose, gc_stress=False):
        self.is_verbose = is_verbose
        self.vm = vm = VM(heap_limit=32 << 20, jit=jit, gc_stress=gc_stress)
        self.machine = vm.machine
        vm.run(SPECIMENS)
        self.main = vm.eval("self")
        count = vm.eval("SPECIMENS.size").to_python()
        self.specimens = [[vm.eval(f"SPECIMENS[{index}][{part}]") for part in (0, 1)] for index in range(count)]
        for use, specimen in self.specimens:
            self.main.call("exercise", use, specimen)
        self.collect()
        self.slots = [slot for slot, flags in each_slot(self.machine) if flags]
        self.free_slots = [slot for slot, flags in each_slot(self.machine) if not flags]
        self.cells = [self.cells_of(specimen.value) for _, specimen in self.specimens]
        self.blocks = sorted({cell for cells in self.cells for cell in cells if not is_object(self.machine, cell)})
        self.outcomes = Counter()
        self.steps = len(vm.history.labels)
        self.sound = self.machine.read(0, journal.end_of_use(self.machine) + 16 * PAGE_SIZE)

    def cells_of(self, slot):
        """An object's slot, and what lies within three pointers of it, short of other Ruby objects."""
        machine, found, frontier = self.machine, [slot], [slot]
        for _ in range(3):
            words = (machine.word[address] for cell in frontier for address in self.words_of(cell))
            cells = {cell_start(machine, word) for word in words if word % WORD == 0} - {0, *found}
            frontier = sorted(cell for cell in cells if not is_object(machine, cell) or machine.flags[cell] & 31 > 25)
            found += frontier
        return found

    def words_of(self, cell):
        return range(cell, cell + min(page_kind(self.machine, cell), MOST_WORDS_OF_A_BLOCK * WORD), WORD)

    def choose_address(self, chance, index):
        draw = chance.random()
        if draw < 0.45:
            return chance.choice(self.words_of(self.cells[index][0]))
        if draw < 0.90:
            return chance.choice(self.words_of(chance.choice(self.cells[index])))
        if draw < 0.98:
            return chance.choice(self.slots) + chance.randrange(0, SLOT_SIZE, WORD)
        if draw < 0.995:
            return STATE + chance.randrange(0, vm_state.sizeof(), WORD)
        return PAGE_TABLE_ADDRESS + chance.choice(self.slots + self.blocks) // PAGE_SIZE * 4 // WORD * WORD

    def choose_word(self, chance, address):
        former = self.machine.word[address]
        return chance.choice(
            [
                former ^ 1 << chance.randrange(64),
                former ^ 1 << chance.randrange(24),
                former ^ 1 << chance.randrange(24),
                former & ~31 | chance.randrange(32),
                former + chance.choice([-1, 1]) * chance.choice([1, 2, 8, 16, 40]),
                chance.getrandbits(64),
                chance.choice([0, 1, -1, 8, 0x14, 0x34, 1 << 31, 1 << 62, address, cell_start(self.machine, address)]),
                chance.randrange(300),
                chance.choice(self.slots),
                chance.choice(self.specimens)[1].word,
                chance.choice(self.free_slots),
                chance.choice(self.blocks),
            ]
        )

    def collect(self):
        with self.vm.step("a collection") as machine:
            machine.collector.collect()

    def attempt(self, work, *arguments):
        try:
            work(*arguments)
        except HeapFault as fault:
            return fault
        except RubyError as error:
            if error.class_name == "RubyVM::InternalError":
                raise
            return error
        return None

    def write(self, address, word):
        with self.vm.step("a write") as machine:
            journal.write_word(machine, address, word, "the fuzzer")

    def exercise(self, index):
        error = self.attempt(self.main.call, "exercise", *self.specimens[index])
        repr(self.specimens[index][1])
        return error

    def undo(self):
        while len(self.vm.history.labels) > self.steps:
            self.vm.undo()
        if self.machine.read(0, len(self.sound)) != self.sound:
            raise AssertionError("undo did not restore the bytes")

    def trial(self, chance, log):
        index = chance.randrange(len(self.specimens))
        address = self.choose_address(chance, index)
        word = self.choose_word(chance, address)
        log.append(f"specimen {index}: {word % (1 << 64):#x} at {address:#x}")
        if chance.random() < WARM_SHARE:
            self.exercise(index)
        error = self.attempt(self.write, address, word) or self.exercise(index)
        self.outcomes[outcome_of(error)] += 1
        if self.is_verbose and error:
            print(log[-1], *self.vm.describe(self.vm.journal), outcome_of(error), error, "", sep="\n")
        self.undo()
        return index, address, word

    def batch(self, chance, size, log):
        writes = [self.trial(chance, log) for _ in range(size)]
        log.append("all of the batch's writes at once")
        for _, address, word in writes:
            self.attempt(self.write, address, word)
        self.attempt(self.collect)
        self.exercise(writes[-1][0])
        for problem in self.vm.heap.check():
            str(problem)
        self.undo()


def outcome_of(error):
    if not isinstance(error, HeapFault):
        return "another Ruby error" if error else "no error"
    return "a HeapFault that names the write" if "written by the fuzzer" in error.message else "another HeapFault"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--batch", type=int, default=1, help="trials that share a collection and a check")
    parser.add_argument("--seed", type=int, default=0, help="of the first batch; each next one adds 1")
    parser.add_argument("--jit", choices=["on", "off", "eager"], default="on")
    parser.add_argument("--gc-stress", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="print each error")
    options = parser.parse_args()
    jit = {"on": True, "off": False, "eager": "eager"}[options.jit]
    signal.signal(signal.SIGVTALRM, on_timer)
    fuzzer, outcomes, failures = Fuzzer(jit, options.verbose, options.gc_stress), Counter(), 0
    for seed, done in enumerate(range(0, options.trials, options.batch), options.seed):
        log = []
        signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
        faulthandler.dump_traceback_later(30 * HANG_SECONDS, exit=True)  # for a loop that hears no signal
        try:
            fuzzer.batch(random.Random(seed), min(options.batch, options.trials - done), log)
        except Exception, Hang:
            failures += 1
            print(f"--seed {seed} failed after", *log[-3:], traceback.format_exc(-8), sep="\n", flush=True)
            outcomes += fuzzer.outcomes
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            fuzzer = Fuzzer(jit, options.verbose, options.gc_stress)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    for outcome, count in (outcomes + fuzzer.outcomes).most_common():
        print(f"{count:>9,}  {outcome}")
    print(f"{options.trials:>9,}  trials in {time.process_time():.0f} s of CPU, {failures} batches failed")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
