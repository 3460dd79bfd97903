# The parts of objspace that evilpy's own commands (dump, why, snapshot) stand in for.

module ObjectSpace
  unsupported self.dump, self.dump_all, self.reachable_objects_from_root
  unsupported self.trace_object_allocations, self.trace_object_allocations_start, self.allocation_sourcefile
  unsupported self.count_imemo_objects, self.count_symbols, self.count_tdata_objects, self.allocation_sourceline
end

class ObjectSpace::InternalObjectWrapper
  undef self.new
  def type = @type
  def internal_object_id = @address / 2
  def inspect = "#<InternalObject:%#018x %s>" % [@address, @type]
end
