# Classes of CRuby's that evilpy knows only by name, so that it can say so.

class TracePoint
  unsupported self.new, self.trace, self.stat
end

class Pathname
  unsupported self.new, self.pwd, self.glob
end

class RubyVM::InstructionSequence
  unsupported self.new, self.compile, self.compile_file, self.of, self.disasm, self.disassemble
end

module RubyVM::AbstractSyntaxTree
  unsupported self.parse, self.parse_file, self.of
end
