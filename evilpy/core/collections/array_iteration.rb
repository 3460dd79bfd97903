# Array's iterators. Each reads the size afresh at every step, since the block may change the array.

class Array
  def each
    return Primitive.enumerator_sized(self, :each) unless block_given?
    index = 0
    while index < Primitive.array_size(self)
      yield Primitive.array_at(self, index)
      index += 1
    end
    self
  end

  def each_index
    return Primitive.enumerator_sized(self, :each_index) unless block_given?
    index = 0
    while index < Primitive.array_size(self)
      yield index
      index += 1
    end
    self
  end

  def reverse_each
    return Primitive.enumerator_sized(self, :reverse_each) unless block_given?
    index = Primitive.array_size(self)
    while (index -= 1) >= 0
      yield Primitive.array_at(self, index)
      index = Primitive.array_size(self) if index > Primitive.array_size(self)
    end
    self
  end

  def cycle(times = nil)
    return to_enum(:cycle, *times) { RubyVM::Enumerables.cycle_size(size, times) } unless block_given?
    left = Primitive.same(times, nil) ? nil : Primitive.to_long(times)
    while Primitive.array_size(self) > 0 && (!left || (left -= 1) >= 0)
      RubyVM::Arrays.each(self) { |element, _| yield element }
    end
  end

  def map
    return Primitive.enumerator_sized(self, :map) unless block_given?
    result = Primitive.array_with_room(Primitive.array_size(self))
    index = 0
    while index < Primitive.array_size(self)
      result << yield(Primitive.array_at(self, index))
      index += 1
    end
    result
  end
  alias collect map

  def map!
    return Primitive.enumerator_sized(self, :map!) unless block_given?
    Primitive.check_frozen(self)
    index = 0
    while index < Primitive.array_size(self)
      Primitive.array_put(self, index, yield(Primitive.array_at(self, index)))
      index += 1
    end
    self
  end
  alias collect! map!

  def select
    return Primitive.enumerator_sized(self, :select) unless block_given?
    result = []
    index = 0
    while index < Primitive.array_size(self)
      element = Primitive.array_at(self, index)
      result << element if yield element
      index += 1
    end
    result
  end
  alias filter select

  def reject
    return Primitive.enumerator_sized(self, :reject) unless block_given?
    result = []
    index = 0
    while index < Primitive.array_size(self)
      element = Primitive.array_at(self, index)
      result << element unless yield element
      index += 1
    end
    result
  end

  def select!
    return Primitive.enumerator_sized(self, :select!) unless block_given?
    RubyVM::Arrays.keep(self) { |element| yield element }
  end
  alias filter! select!

  def keep_if
    return Primitive.enumerator_sized(self, :keep_if) unless block_given?
    RubyVM::Arrays.keep(self) { |element| yield element } || self
  end

  def reject!
    return Primitive.enumerator_sized(self, :reject!) unless block_given?
    RubyVM::Arrays.keep(self) { |element| !yield(element) }
  end

  def delete_if
    return Primitive.enumerator_sized(self, :delete_if) unless block_given?
    RubyVM::Arrays.keep(self) { |element| !yield(element) } || self
  end

  def delete(object)
    return (yield object if block_given?) unless index = RubyVM::Arrays.position(self, object)
    deleted = Primitive.array_delete_at(self, index)
    RubyVM::Arrays.keep(self) do |element|
      next true unless Primitive.same(element, object) || element == object
      deleted = element
      false
    end
    deleted
  end

  def compact
    result = []
    RubyVM::Arrays.each(self) { |element, _| result << element unless Primitive.same(element, nil) }
    result
  end

  def compact! = RubyVM::Arrays.keep(self) { |element| !Primitive.same(element, nil) }
  def include?(object) = RubyVM::Arrays.position(self, object) ? true : false

  def index(object = Primitive.undefined)
    return RubyVM::Arrays.position(self, object) unless Primitive.is_undefined(object)
    return Primitive.enumerator_unsized(self, :index) unless block_given?
    RubyVM::Arrays.first_index(self) { |element| yield element }
  end
  alias find_index index

  def rindex(object = Primitive.undefined)
    by_block = Primitive.is_undefined(object)
    return Primitive.enumerator_unsized(self, :rindex) if by_block && !block_given?
    index = Primitive.array_size(self)
    while (index -= 1) >= 0
      element = Primitive.array_at(self, index)
      return index if by_block ? yield(element) : Primitive.same(element, object) || element == object
      index = Primitive.array_size(self) if index > Primitive.array_size(self)
    end
  end

  def find(if_none = nil)
    return Primitive.enumerator_unsized(self, :find, *([if_none] if if_none)) unless block_given?
    index = 0
    while index < Primitive.array_size(self)
      element = Primitive.array_at(self, index)
      return element if yield element
      index += 1
    end
    if_none&.call
  end
  alias detect find

  def rfind(if_none = nil)
    return Primitive.enumerator_unsized(self, :rfind, *([if_none] if if_none)) unless block_given?
    reverse_each { |element| return element if yield element }
    if_none&.call
  end

  def any?(pattern = Primitive.undefined)
    by_pattern = !Primitive.is_undefined(pattern)
    found = RubyVM::Arrays.first_index(self) do |element|
      by_pattern ? pattern === element : block_given? ? yield(element) : element
    end
    found ? true : false
  end

  def all?(pattern = Primitive.undefined)
    by_pattern = !Primitive.is_undefined(pattern)
    !RubyVM::Arrays.first_index(self) do |element|
      !(by_pattern ? pattern === element : block_given? ? yield(element) : element)
    end
  end

  def none?(pattern = Primitive.undefined)
    by_pattern = !Primitive.is_undefined(pattern)
    !RubyVM::Arrays.first_index(self) do |element|
      by_pattern ? pattern === element : block_given? ? yield(element) : element
    end
  end

  def count(object = Primitive.undefined)
    by_block = Primitive.is_undefined(object)
    return Primitive.array_size(self) if by_block && !block_given?
    total = index = 0
    while index < Primitive.array_size(self)
      element = Primitive.array_at(self, index)
      total += 1 if by_block ? yield(element) : Primitive.same(element, object) || element == object
      index += 1
    end
    total
  end

  def sum(total = 0)
    lost = 0.0
    index = 0
    while index < Primitive.array_size(self)
      element = Primitive.array_at(self, index)
      element = yield element if block_given?
      rounded = total + element
      lost += Primitive.lost_in_sum(total, element, rounded) if Float === rounded
      total = rounded
      index += 1
    end
    lost == 0.0 ? total : total + lost
  end

  def take_while
    return Primitive.enumerator_unsized(self, :take_while) unless block_given?
    stop = RubyVM::Arrays.first_index(self) { |element| !yield(element) }
    Primitive.array_slice(self, 0, stop || Primitive.array_size(self))
  end

  def drop_while
    return Primitive.enumerator_unsized(self, :drop_while) unless block_given?
    start = RubyVM::Arrays.first_index(self) { |element| !yield(element) }
    (start && Primitive.array_slice(self, start, Primitive.array_size(self))) || []
  end

  def assoc(key) = RubyVM::Arrays.associated(self, 0, key)
  def rassoc(value) = RubyVM::Arrays.associated(self, 1, value)

  def zip(*others)
    size = Primitive.array_size(self)
    columns = others.map! { |other| Primitive.check_ary(other) || RubyVM::Enumerables.iterable(other).take(size) }
    result = block_given? ? nil : Primitive.array_with_room(size)
    index = 0
    while index < size
      row = [Primitive.array_at(self, index)]
      row << Primitive.array_at(columns[row.size - 1], index) while row.size <= columns.size
      result ? result << row : yield(row)
      index += 1
    end
    result
  end

  def transpose
    columns = nil
    RubyVM::Arrays.each(self) do |row, _|
      row = Primitive.to_ary(row)
      size = Primitive.array_size(row)
      columns ||= Array.new(size) { [] }
      Primitive.raise(IndexError, "element size differs (#{size} should be #{columns.size})") if size != columns.size
      RubyVM::Arrays.each(row) { |element, index| columns[index] << element }
    end
    columns || []
  end
end

module RubyVM::Arrays
  def self.first_index(array)
    index = 0
    while index < Primitive.array_size(array)
      return index if yield Primitive.array_at(array, index)
      index += 1
    end
  end

  def self.position(array, object)
    index = 0
    while index < Primitive.array_size(array)
      element = Primitive.array_at(array, index)
      return index if Primitive.same(element, object) || element == object
      index += 1
    end
  end

  # Closes up the elements that the block accepts, even if it raises. Gives nil if none went.
  def self.keep(array)
    Primitive.check_frozen(array)
    kept = index = 0
    begin
      while index < Primitive.array_size(array)
        element = Primitive.array_at(array, index)
        if yield element
          Primitive.array_put(array, kept, element) if kept != index
          kept += 1
        end
        index += 1
      end
    ensure
      Primitive.array_splice(array, kept, index - kept, []) if kept != index
    end
    kept == index ? nil : array
  end

  def self.associated(array, column, wanted)
    each(array) do |element, _|
      row = Primitive.check_ary(element)
      return row if row && row.size > column && (Primitive.same(row[column], wanted) || row[column] == wanted)
    end
    nil
  end
end
