# Classes of CRuby's that evilpy knows only by name, so that it can say so.

class Pathname
  unsupported self.new, self.pwd, self.glob
end

module RubyVM::AbstractSyntaxTree
  unsupported self.parse, self.parse_file, self.of
end
