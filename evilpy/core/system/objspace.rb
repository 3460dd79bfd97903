# The parts of objspace that evilpy's own commands (dump, why, snapshot) stand in for.

module ObjectSpace
  unsupported self.dump, self.dump_all, self.reachable_objects_from, self.reachable_objects_from_root
  unsupported self.trace_object_allocations, self.trace_object_allocations_start, self.allocation_sourcefile
  unsupported self.internal_class_of, self.internal_super_of, self.count_imemo_objects, self.count_symbols
end
