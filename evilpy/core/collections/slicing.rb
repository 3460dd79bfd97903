# Enumerable's ways of cutting a sequence into runs.

module Enumerable
  def each_slice(width)
    width = Primitive.to_long(width)
    Primitive.raise(ArgumentError, "invalid slice size") if width <= 0
    return to_enum(:each_slice, width) { RubyVM::Slicing.slice_count(self, width) } unless block_given?
    slice = []
    each do |*values|
      next if (slice << Primitive.values_pack(values)).size < width
      full = slice
      slice = []
      yield full
    end
    yield slice unless slice.empty?
    self
  end

  def each_cons(width)
    width = Primitive.to_long(width)
    Primitive.raise(ArgumentError, "invalid size") if width <= 0
    return to_enum(:each_cons, width) { RubyVM::Slicing.window_count(self, width) } unless block_given?
    window = []
    each do |*values|
      window.shift if window.size == width
      yield Primitive.array_dup(window) if (window << Primitive.values_pack(values)).size == width
    end
    self
  end

  def slice_when(&block)
    Primitive.raise(ArgumentError, "tried to create Proc object without a block") unless block
    RubyVM::Slicing.runs(self) { |run, value| !run.empty? && block.call(run[-1], value) }
  end

  def chunk_while(&block)
    Primitive.raise(ArgumentError, "no block given") unless block
    RubyVM::Slicing.runs(self) { |run, value| !run.empty? && !block.call(run[-1], value) }
  end

  def slice_before(*pattern, &block)
    test = RubyVM::Slicing.test(pattern, block)
    RubyVM::Slicing.runs(self) { |run, value| test === value && !run.empty? }
  end

  def slice_after(*pattern, &block)
    test = RubyVM::Slicing.test(pattern, block)
    Enumerator.new do |yielder|
      run = []
      each do |*values|
        run << Primitive.values_pack(values)
        next unless test === run[-1]
        yielder << run
        run = []
      end
      yielder << run unless run.empty?
      nil
    end
  end

  def chunk(&block)
    return Primitive.enumerator_sized(self, :chunk) unless block
    Enumerator.new do |yielder|
      chunk = nil
      each do |*values|
        value = Primitive.values_pack(values)
        key = block.call(value)
        next chunk[1] << value if chunk && !Primitive.same(key, :_alone) && RubyVM::Enumerables.equal_to?(chunk[0], key)
        yielder << chunk if chunk
        chunk = RubyVM::Slicing.separator?(key) ? nil : [key, [value]]
      end
      yielder << chunk if chunk
      nil
    end
  end
end

module RubyVM::Slicing
  def self.slice_count(source, width)
    size = RubyVM::Enumerables.size_of(source)
    Integer === size ? (size + width - 1) / width : size
  end

  def self.window_count(source, width)
    size = RubyVM::Enumerables.size_of(source)
    size && [size - width + 1, 0].max
  end

  def self.test(pattern, block)
    Primitive.raise(ArgumentError, "both pattern and block are given") if block && !pattern.empty?
    RubyVM::Arrays.check_arity(pattern.size, 1, 1) unless block
    block || pattern[0]
  end

  # A new run starts at each value for which the block, given the run so far, is true.
  def self.runs(source, &starts_run)
    Enumerator.new do |yielder|
      run = []
      source.each do |*values|
        value = Primitive.values_pack(values)
        next run << value unless starts_run.call(run, value)
        yielder << run
        run = [value]
      end
      yielder << run unless run.empty?
      nil
    end
  end

  def self.separator?(key)
    return true if Primitive.same(key, nil) || Primitive.same(key, :_separator)
    return false unless Symbol === key && key != :_alone && key.start_with?("_")
    Primitive.raise(RuntimeError, "symbols beginning with an underscore are reserved")
  end
end
