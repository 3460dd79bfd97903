code = RubyVM::InstructionSequence.compile("total = 1 + 2\n[total].map { it * 2 }")
p code, code.eval, code.label, code.path
p code.disasm.scan(/\b(?:opt_plus|opt_mult|send|leave)\b/)
p code.to_a.size, code.to_a[9], code.to_a.last.grep(Array).map(&:first).last(2)
code.each_child { p it.label, it.base_label, it.first_lineno }

def double(number) = number + number
body = RubyVM::InstructionSequence.of(method(:double))
p body.label, body.first_lineno, body.to_a[10]
p RubyVM::InstructionSequence.disasm(method(:double)).include?("opt_plus")
p RubyVM::InstructionSequence.of(proc { }).label, RubyVM::InstructionSequence.of(method(:puts))
p RubyVM::InstructionSequence.new("[__FILE__, __LINE__]", "named.rb", nil, 7).eval

begin
  RubyVM::InstructionSequence.compile("def")
rescue SyntaxError => error
  p error.class
end
