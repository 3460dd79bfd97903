"""Every field that the VM reads or writes, as a column derived from its declaration: `heap.RArray_len[array]`."""

from __future__ import annotations

from evilpy.heap.memory import Column, Memory
from structs import evilvm as own
from structs import ruby26 as c


class SlotColumns:
    def __init__(self, memory: Memory) -> None:
        column = memory.column
        self.flags: Column = column(c.RBasic, "flags")
        self.klass: Column = column(c.RBasic, "klass")
        self.next_free: Column = column(c.RFree, "next")
        self.RObject_numiv: Column = column(c.RObject, "as.heap.numiv")
        self.RObject_ivptr: Column = column(c.RObject, "as.heap.ivptr")
        self.RObject_iv_index_tbl: Column = column(c.RObject, "as.heap.iv_index_tbl")
        self.RClass_super: Column = column(c.RClass, "super")
        self.RClass_ptr: Column = column(c.RClass, "ptr")
        self.RClass_m_tbl: Column = column(c.RClass, "m_tbl")
        self.RFloat_value: memoryview[float] = column(c.RFloat, "float_value")
        self.RString_len: Column = column(c.RString, "as.heap.len")
        self.RString_ptr: Column = column(c.RString, "as.heap.ptr")
        self.RString_capa: Column = column(c.RString, "as.heap.aux.capa")
        self.RString_shared: Column = column(c.RString, "as.heap.aux.shared")
        self.RArray_len: Column = column(c.RArray, "as.heap.len")
        self.RArray_ptr: Column = column(c.RArray, "as.heap.ptr")
        self.RArray_capa: Column = column(c.RArray, "as.heap.aux.capa")
        self.RArray_shared: Column = column(c.RArray, "as.heap.aux.shared")
        self.RHash_table: Column = column(c.RHash, "as.st")
        self.RHash_iter_lev: Column = column(c.RHash, "iter_lev")
        self.RHash_ifnone: Column = column(c.RHash, "ifnone")
        self.RStruct_len: Column = column(c.RStruct, "as.heap.len")
        self.RStruct_ptr: Column = column(c.RStruct, "as.heap.ptr")
        self.RBignum_len: Column = column(c.RBignum, "as.heap.len")
        self.RBignum_digits: Column = column(c.RBignum, "as.heap.digits")
        self.RData_type: Column = column(c.RTypedData, "type")
        self.RData_typed_flag: Column = column(c.RTypedData, "typed_flag")
        self.RData_data: Column = column(c.RTypedData, "data")
        self.RSymbol_hashval: Column = column(c.RSymbol, "hashval")
        self.RSymbol_fstr: Column = column(c.RSymbol, "fstr")
        self.RSymbol_id: Column = column(c.RSymbol, "id")
        self.RRegexp_src: Column = column(c.RRegexp, "src")
        self.RRegexp_ptr: Column = column(c.RRegexp, "ptr")
        self.RMatch_str: Column = column(c.RMatch, "str")
        self.RMatch_rmatch: Column = column(c.RMatch, "rmatch")
        self.RMatch_regexp: Column = column(c.RMatch, "regexp")
        self.RRational_num: Column = column(c.RRational, "num")
        self.RRational_den: Column = column(c.RRational, "den")
        self.RComplex_real: Column = column(c.RComplex, "real")
        self.RComplex_imag: Column = column(c.RComplex, "imag")


class TableColumns:
    def __init__(self, memory: Memory) -> None:
        column = memory.column
        self.st_entry_power: Column = column(c.st_table, "entry_power")
        self.st_bin_power: Column = column(c.st_table, "bin_power")
        self.st_size_ind: Column = column(c.st_table, "size_ind")
        self.st_rebuilds_num: Column = column(c.st_table, "rebuilds_num")
        self.st_type: Column = column(c.st_table, "type")
        self.st_num_entries: Column = column(c.st_table, "num_entries")
        self.st_bins: Column = column(c.st_table, "bins")
        self.st_entries_start: Column = column(c.st_table, "entries_start")
        self.st_entries_bound: Column = column(c.st_table, "entries_bound")
        self.st_entries: Column = column(c.st_table, "entries")
        self.entry_hash: Column = column(c.st_table_entry, "hash")
        self.entry_key: Column = column(c.st_table_entry, "key")
        self.entry_record: Column = column(c.st_table_entry, "record")
        self.id_table_capa: Column = column(c.rb_id_table, "capa")
        self.id_table_num: Column = column(c.rb_id_table, "num")
        self.id_table_used: Column = column(c.rb_id_table, "used")
        self.id_table_items: Column = column(c.rb_id_table, "items")
        self.item_key: Column = column(c.rb_id_item, "key")
        self.item_collision: Column = column(c.rb_id_item, "collision")
        self.item_val: Column = column(c.rb_id_item, "val")
        self.gen_ivtbl_numiv: Column = column(own.gen_ivtbl, "numiv")


class ClassColumns:
    def __init__(self, memory: Memory) -> None:
        column = memory.column
        self.ext_iv_index_tbl: Column = column(c.rb_classext_t, "iv_index_tbl")
        self.ext_iv_tbl: Column = column(c.rb_classext_t, "iv_tbl")
        self.ext_const_tbl: Column = column(c.rb_classext_t, "const_tbl")
        self.ext_subclasses: Column = column(c.rb_classext_t, "subclasses")
        self.ext_class_serial: Column = column(c.rb_classext_t, "class_serial")
        self.ext_origin: Column = column(c.rb_classext_t, "origin_")
        self.ext_refined_class: Column = column(c.rb_classext_t, "refined_class")
        self.ext_allocator: Column = column(c.rb_classext_t, "allocator")
        self.subclass_klass: Column = column(c.rb_subclass_entry_t, "klass")
        self.subclass_next: Column = column(c.rb_subclass_entry_t, "next")
        self.me_defined_class: Column = column(c.rb_method_entry_t, "defined_class")
        self.me_def: Column = column(c.rb_method_entry_t, "def")
        self.me_called_id: Column = column(c.rb_method_entry_t, "called_id")
        self.me_owner: Column = column(c.rb_method_entry_t, "owner")
        self.def_type: Column = column(c.rb_method_definition_t, "type")
        # Each arm of the union begins with its body: an iseq, a function, an ivar's ID, a Proc or another entry.
        self.def_body: Column = column(c.rb_method_definition_t, "body.iseq.iseqptr")
        self.def_cref: Column = column(c.rb_method_definition_t, "body.iseq.cref")
        self.def_location: Column = column(c.rb_method_definition_t, "body.attr.location")
        self.def_argc: Column = column(c.rb_method_definition_t, "body.cfunc.argc")
        self.def_original_id: Column = column(c.rb_method_definition_t, "original_id")
        self.const_flag: Column = column(c.rb_const_entry_t, "flag")
        self.const_line: Column = column(c.rb_const_entry_t, "line")
        self.const_value: Column = column(c.rb_const_entry_t, "value")
        self.const_file: Column = column(c.rb_const_entry_t, "file")


class CodeColumns:
    def __init__(self, memory: Memory) -> None:
        column = memory.column
        self.iseq_handle: Column = column(own.rb_iseq_t, "handle")
        self.iseq_literals: Column = column(own.rb_iseq_t, "literals")
        self.env_size: Column = column(own.rb_env_t, "size")
        self.env_parent: Column = column(own.rb_env_t, "parent")
        self.env_iseq: Column = column(own.rb_env_t, "iseq")
        self.env_self: Column = column(own.rb_env_t, "self")
        self.env_block: Column = column(own.rb_env_t, "block")
        self.env_me: Column = column(own.rb_env_t, "me")
        self.env_defined_class: Column = column(own.rb_env_t, "defined_class")
        self.env_cref: Column = column(own.rb_env_t, "cref")
        self.env_locals: Column = column(own.rb_env_t, "locals")
        self.block_proc: Column = column(own.rb_captured_block, "proc")
        self.block_code: Column = column(own.rb_captured_block, "code")
        self.block_ep: Column = column(own.rb_captured_block, "ep")
        self.block_self: Column = column(own.rb_captured_block, "self")
        self.proc_block: Column = column(own.rb_proc_t, "block")
        self.binding_ep: Column = column(own.rb_binding_t, "ep")
        self.binding_path: Column = column(own.rb_binding_t, "path")
        self.binding_first_lineno: Column = column(own.rb_binding_t, "first_lineno")
        self.cref_serial: Column = column(own.rb_cref_t, "serial")
        self.cref_klass: Column = column(own.rb_cref_t, "klass")
        self.cref_next: Column = column(own.rb_cref_t, "next")
        self.cref_scope_visi: Column = column(own.rb_cref_t, "scope_visi")
        self.throw_obj: Column = column(own.vm_throw_data, "throw_obj")
        self.throw_target: Column = column(own.vm_throw_data, "target")
        self.throw_state: Column = column(own.vm_throw_data, "throw_state")


class StateColumns:
    """Fields of the one vm_state: `heap.vm_high_water[STATE]`."""

    def __init__(self, memory: Memory) -> None:
        column = memory.column
        self.vm_high_water: Column = column(own.vm_state, "high_water")
        self.vm_free_slots: Column = column(own.vm_state, "free_slots")
        self.vm_free_blocks: Column = column(own.vm_state, "free_blocks")
        self.vm_first_unused_page: Column = column(own.vm_state, "first_unused_page")
        self.vm_bytes_until_gc: Column = column(own.vm_state, "bytes_until_gc")
        self.vm_total_allocated_objects: Column = column(own.vm_state, "total_allocated_objects")
        self.vm_live_slots: Column = column(own.vm_state, "live_slots")
        self.vm_live_bytes: Column = column(own.vm_state, "live_bytes")
        self.vm_gc_count: Column = column(own.vm_state, "gc_count")
        self.vm_class_serial: Column = column(own.vm_state, "class_serial")
        self.vm_global_constant_state: Column = column(own.vm_state, "global_constant_state")
        self.vm_cref_serial: Column = column(own.vm_state, "cref_serial")
        self.vm_last_id: Column = column(own.vm_state, "last_id")
        self.vm_ids: Column = column(own.vm_state, "ids")
        self.vm_cObject: Column = column(own.vm_state, "cObject")
        self.vm_top_self: Column = column(own.vm_state, "top_self")
        self.vm_mark_object_ary: Column = column(own.vm_state, "mark_object_ary")
        self.vm_core_iseqs: Column = column(own.vm_state, "core_iseqs")
        self.vm_global_tbl: Column = column(own.vm_state, "global_tbl")
        self.vm_global_aliases: Column = column(own.vm_state, "global_aliases")
        self.vm_generic_iv_tbl: Column = column(own.vm_state, "generic_iv_tbl")
        self.vm_top_binding: Column = column(own.vm_state, "top_binding")
        self.vm_redefined_flag: Column = column(own.vm_state, "redefined_flag")


class Columns(SlotColumns, TableColumns, ClassColumns, CodeColumns, StateColumns):
    def __init__(self, memory: Memory) -> None:
        self.word: Column = memory.view("q")
        self.uint32: Column = memory.view("I")
        self.uint16: Column = memory.view("H")
        self.byte: Column = memory.view("B")
        self.page_table: Column = memory.view(own.page_entry.code, own.PAGE_TABLE_ADDRESS)
        for group in Columns.__bases__:
            group.__init__(self, memory)  # type: ignore[misc]
