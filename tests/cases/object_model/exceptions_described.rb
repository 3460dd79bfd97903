class ConfigError < StandardError
  def initialize(message = "bad config") = super
  def detailed_message(**) = "#{super}\nhint: look again"
end

def read = {}.fetch(:port)

def start
  read
rescue KeyError
  raise ConfigError
end

begin
  start
rescue => error
  puts error.full_message(highlight: false), error.full_message(highlight: false, order: :bottom)
  p error, error.cause.key, error.backtrace_locations.map(&:base_label), $@ == error.backtrace
end

deep = SystemStackError.new("stack level too deep")
deep.set_backtrace((1..30).map { "line #{it}" })
puts deep.full_message(highlight: false)
p RuntimeError.new("two\nlines"), RuntimeError.new("two\nlines").detailed_message(highlight: true)

def caught
  yield
rescue Exception => error
  error
end

first = caught { raise "first" }
second = caught { raise TypeError, "second", ["here"], cause: first }
p second.backtrace, second.cause, caught { raise first, cause: second }, first.exception("other").message
p caught { raise 42 }, caught { throw :away, 1 }.then { [it.message, it.tag, it.value] }
p caught { nil.fly(1) }.then { [it.name, it.receiver, it.args] }, caught { :a.instance_variable_set(:@a, 1) }.receiver
p caught { exit 3 }.then { [it.status, it.success?] }, caught { KeyError.new.key }
p loop { raise StopIteration }, catch { |tag| [1, 2].each { throw tag, it if it > 1 } }
