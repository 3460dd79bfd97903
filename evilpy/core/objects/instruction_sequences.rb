class RubyVM::InstructionSequence
  allocator nil
  unsupported to_binary, trace_points, script_lines, self.load_from_binary, self.compile_option, self.compile_option=

  def self.compile(source, file = nil, _path = nil, line = 1, options = nil)
    raise NotImplementedError, "choosing the compiler's options is not supported by evilpy" if options
    Primitive.iseq_compile(IO === source ? source.read : source, file || "<compiled>", line, "<compiled>")
  end

  def self.new(...) = compile(...)
  def self.compile_file(path) = Primitive.iseq_compile(File.binread(path), File.path(path), 1, "<main>")
  def self.disasm(code) = of(code)&.disasm
  def self.disassemble(code) = disasm(code)

  def absolute_path = File.exist?(path) ? File.realpath(path) : path
  def inspect = "<RubyVM::InstructionSequence:#{label}@#{path}:#{first_lineno}>"

  def each_child(&)
    Primitive.iseq_children(self).each(&)
    self
  end
end

class RubyVM
  INSTRUCTION_NAMES = Primitive.instruction_names.freeze
end
