"""DL is gone from every Ruby that can be installed, so these have no real output to compare with."""

import pytest

from evilpy import RubyError


def test_unfreezing_by_hand_as_on_ruby_18(expect):
    expect("""
        require "dl/struct"
        module Slots
          extend DL::Importable
          typealias "VALUE", nil, nil, nil, "unsigned long"
          Plain = struct ["long flags", "VALUE klass", "st_table *iv_tbl"]
        end
        word = "ice".dup.freeze
        Slots::Plain.new(DL::PtrData.new(word.object_id * 2)).flags &= ~(1 << 11)
        [word << "d", Fixnum === 1, DL::SIZEOF_LONG, DL::CPtr.new(DL.dlwrap(pet)).to_value.class]
        # => ["iced", true, 8, Dog]
    """)


def test_structs_inside_structs(expect):
    expect("""
        require "fiddle/import"
        module Slots; extend Fiddle::Importer
        Row = struct [{ basic: ["long flags", "long klass"] }, "long items[3]"]; end
        row = Slots::Row.new(Fiddle.dlwrap(list = [4]))
        [Fiddle.dlunwrap(row.basic.klass), row.items[0]] # => [Array, 9]
    """)


@pytest.mark.parametrize(
    "source", ["Fiddle.dlopen('libc.so.6')", "Fiddle::Function.new(0, [], 0)", "Fiddle.dlopen(nil)['puts']"]
)
def test_c_functions_are_not_supported(vm, source):
    with pytest.raises(RubyError, match="not supported"):
        vm.eval(f"require 'fiddle'; {source}")
