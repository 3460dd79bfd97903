require "probe"

# Prints what the block gives or raises, after the line that it is on.
def show(&block)
  result = yield
  puts "#{block.source_location[1]}: #{result.inspect}#{" #{result.encoding}" if String === result}"
rescue Exception => error
  puts "#{block.source_location[1]}: #{error.class}: #{error.message}"
end
