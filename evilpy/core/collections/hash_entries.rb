# Finding and walking a table's entries, for Hash, Set and Enumerable. No patch to Hash reaches these.

module RubyVM::Hashes
  def self.get(hash, key, fallback)
    return Primitive.hash_get(hash, key, fallback) if Primitive.hash_is_plain_key(hash, key)
    code = key.__send__(:hash)
    Primitive.hash_get(hash, stored_key(hash, key, code), fallback, code)
  end

  def self.put(hash, key, value)
    return Primitive.hash_put(hash, key, value) if Primitive.hash_is_plain_key(hash, key)
    code = key.__send__(:hash)
    Primitive.hash_put(hash, stored_key(hash, key, code), value, code)
  end

  def self.remove(hash, key, fallback)
    return Primitive.hash_remove(hash, key, fallback) if Primitive.hash_is_plain_key(hash, key)
    code = key.__send__(:hash)
    Primitive.hash_remove(hash, stored_key(hash, key, code), fallback, code)
  end

  # The table's own key if it is eql?, so that the search that follows finds the very object and need not ask.
  def self.stored_key(hash, key, code)
    stored = Primitive.hash_key_with_code(hash, key, code)
    Primitive.same(stored, key) || key.__send__(:eql?, stored) ? stored : key
  end

  def self.iterates_plainly?(object) = Hash === object && Primitive.hash_is_bare(object) && Primitive.is_unpatched(Hash, :each, Hash)
  def self.has?(hash, key) = !Primitive.is_undefined(get(hash, key, Primitive.undefined))
  def self.lookup_proc(hash) = ->(key) { RubyVM::Hashes.lookup(hash, key) }

  def self.each_position(hash)
    Primitive.hash_iterating(hash, 1)
    begin
      position = -1
      yield position while position = Primitive.hash_position(hash, position + 1)
    ensure
      Primitive.hash_iterating(hash, -1)
    end
    hash
  end

  def self.each(hash)
    each_position(hash) { |position| yield Primitive.hash_key_at(hash, position), Primitive.hash_value_at(hash, position) }
  end

  def self.map(hash)
    result = Primitive.array_with_room(Primitive.hash_count(hash))
    each(hash) { |key, value| result << yield(key, value) }
    result
  end

  # This has a loop of its own, since a `return` across each_position's `ensure` would leave native code.
  def self.find(hash)
    Primitive.hash_iterating(hash, 1)
    found = nil
    position = -1
    while !found && position = Primitive.hash_position(hash, position + 1)
      key = Primitive.hash_key_at(hash, position)
      value = Primitive.hash_value_at(hash, position)
      found = [key, value] if yield key, value
    end
    found
  ensure
    Primitive.hash_iterating(hash, -1)
  end

  # Gives nil if no entry went.
  def self.keep(hash)
    size = Primitive.hash_count(Primitive.check_frozen(hash))
    each_position(hash) do |position|
      kept = yield Primitive.hash_key_at(hash, position), Primitive.hash_value_at(hash, position)
      Primitive.hash_remove_at(hash, position) unless kept
    end
    hash if Primitive.hash_count(hash) != size
  end

  def self.transform_values(hash)
    each_position(hash) { |position| Primitive.hash_put_at(hash, position, yield(Primitive.hash_value_at(hash, position))) }
  end

  def self.lookup(hash, key)
    value = get(hash, key, Primitive.undefined)
    Primitive.is_undefined(value) ? hash.default(key) : value
  end

  def self.update(hash, others)
    Primitive.check_frozen(hash)
    RubyVM::Arrays.each(others) do |other, _|
      each(Primitive.to_hash(other)) do |key, value|
        value = yield key, Primitive.hash_get(hash, key, nil), value if block_given? && has?(hash, key)
        put(hash, key, value)
      end
    end
    hash
  end

  def self.store_pair(hash, element)
    pair = Primitive.check_ary(element)
    Primitive.raise(TypeError, "wrong element type #{Primitive.class_of(element)} (expected array)") unless pair
    Primitive.raise(ArgumentError, "element has wrong array length (expected 2, was #{pair.size})") if pair.size != 2
    hash[pair[0]] = pair[1]
  end

  def self.kind_of(object) = Primitive.same(object, nil) ? "nil" : Primitive.class_of(object)

  def self.default_proc(object)
    maker = Proc === object || !object.respond_to?(:to_proc) ? object : object.to_proc
    Primitive.raise(TypeError, "wrong default_proc type #{Primitive.class_of(object)} (expected Proc/nil)") unless Proc === maker
    return maker unless maker.lambda? && maker.arity != 2 && (maker.arity >= 0 || maker.arity < -3)
    Primitive.raise(TypeError, "default_proc takes two arguments (2 for #{maker.arity < 0 ? -maker.arity - 1 : maker.arity})")
  end

  def self.all_in?(hash, other)
    !find(hash) do |key, value|
      counterpart = Primitive.hash_get(other, key, Primitive.undefined)
      Primitive.is_undefined(counterpart) || !(Primitive.same(value, counterpart) || yield(value, counterpart))
    end
  end

  def self.subset?(hash, other, margin)
    return false if Primitive.hash_count(hash) + margin > Primitive.hash_count(other)
    all_in?(hash, other) { |value, counterpart| value == counterpart }
  end

  def self.alike?(operation, hash, other)
    return false if Primitive.hash_count(hash) != Primitive.hash_count(other)
    return true if Primitive.same(hash, other) || Primitive.hash_count(hash) == 0
    return false unless Primitive.same(Primitive.hash_by_identity(hash), Primitive.hash_by_identity(other))
    RubyVM::Arrays.guard(operation, hash, other, true) { all_in?(hash, other) { |value, counterpart| yield value, counterpart } }
  end

  # `name:` for a Symbol that could be written so, `"two words":` for another, and `key =>` for the rest.
  def self.label(key)
    return "#{Primitive.as_string(key.__send__(:inspect))} =>" unless Symbol === key
    Primitive.hash_is_label(key) ? "#{key.name}:" : "#{key.name.inspect}:"
  end
end
