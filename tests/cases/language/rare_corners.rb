def try
  p yield
rescue Exception => error
  puts "#{error.class}: #{error.message}"
end

# A default that looks at a later parameter finds nil.
def peek(first = binding.local_variable_get(:second), second = 2) = [first, second]
p peek, peek(1)

list = []
p defined?(list[0] = 1), defined?(list.size = 1), defined?(list[0] += 1), defined?(__ENCODING__)
p defined?($&), "a" =~ /a/, defined?($&), defined?($+)
defined?(print("never").size)

autoload :Later, "/no/such/file"
p defined?(Later)

for (a, b) in [[1, 2]] do p [a, b] end

class Ñu; É = 1; end
p Ñu::É, [:$?, :$@], %r=a\=b=.source

try { Class.new { class Odd < Comparable; end } }
try { [1].each(&1) }
try { Object.new.instance_eval { caller_locations(0, 2).map(&:label) } }
try { eval("caller_locations(0, 2).map(&:label)") }
