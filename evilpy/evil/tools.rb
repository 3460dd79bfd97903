# One word that an edit changed, or would.
class RubyInternal::Change
  attr_reader :address, :before, :after, :holder, :field, :action, :location

  def initialize(*parts)
    @address, @before, @after, @holder, @field, @action, @location, @text = parts
  end

  def to_s = @text
  def inspect = "#<#{@text}>"
end
