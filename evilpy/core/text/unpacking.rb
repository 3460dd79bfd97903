# The values come from unpacking.py.

class String
  def unpack(template, offset: 0, &block)
    values = Primitive.string_unpack(self, template, offset, !block_given?)
    block_given? ? RubyVM::Pieces.give(nil, values, &block) : values
  end
end
