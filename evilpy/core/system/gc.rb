# What the collector says about its runs.

module GC
  unsupported self.compact, self.auto_compact=, self.latest_compact_info, self.verify_compaction_references
  unsupported self.stat_heap, self.config, self.measure_total_time=, self.verify_internal_consistency

  def self.auto_compact = false
  def self.measure_total_time = true

  def self.latest_gc_info(wanted = nil)
    has_run, was_asked = count > 0, Primitive.gc_was_requested
    info = {major_by: (was_asked ? :force : :nofree if has_run), gc_by: (was_asked ? :method : :newobj if has_run)}
    info.update(immediate_sweep: has_run, state: :none)
    return info.fetch(wanted) { Primitive.raise(ArgumentError, "unknown key: #{wanted}") } if Symbol === wanted
    wanted ? wanted.update(info) : info
  end
end

module GC::Profiler
  def self.total_time = (raw_data || []).sum(0.0) { it[:GC_TIME] }
  def self.report(output = $stdout) = (output << result) && nil

  def self.result
    return "" if (runs = raw_data || []).empty?
    rows = runs.map.with_index(1) do |run, index|
      sizes = run.values_at(:HEAP_USE_SIZE, :HEAP_TOTAL_SIZE, :HEAP_TOTAL_OBJECTS)
      "%5d %19.3f %20d %20d %20d %30.20f\n" % [index, run[:GC_INVOKE_TIME], *sizes, run[:GC_TIME] * 1000]
    end
    titles = ["Invoke Time(sec)", "Use Size(byte)", "Total Size(byte)", "Total Object", "GC Time(ms)"]
    "GC #{GC.count} invokes.\n#{"Index %19s %20s %20s %20s %30s" % titles}\n#{rows.join}"
  end

  def self.raw_data
    return unless enabled?
    size = GC::INTERNAL_CONSTANTS[:RVALUE_SIZE]
    Primitive.gc_profile.map do |began, took, used, slots|
      {GC_TIME: took / 1e9, GC_INVOKE_TIME: began / 1e9, HEAP_USE_SIZE: used * size, HEAP_TOTAL_SIZE: slots * size, HEAP_TOTAL_OBJECTS: slots}
    end
  end
end
