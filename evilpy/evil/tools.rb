# One word that an edit changed, or would.
class RubyInternal::Change
  def initialize(*parts)
    @address, @before, @after, @holder, @field, @action, @location, @text = parts
  end

  def address = @address
  def before = @before
  def after = @after
  def holder = @holder
  def field = @field
  def action = @action
  def location = @location
  def to_s = @text
  def inspect = "#<#{@text}>"
end
