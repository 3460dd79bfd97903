# The two ways into pp that need no require. Loading it replaces them.

module Kernel
  def pretty_inspect
    Kernel.require "pp"
    pretty_inspect
  end

  module_function

  def pp(*objects)
    Kernel.require "pp"
    Kernel.pp(*objects)
  end
end
