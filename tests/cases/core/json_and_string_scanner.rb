require "json"
require "strscan"

def attempt
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

Point = Struct.new(:x, :y) do
  def to_json(*arguments) = { "at" => [x, y] }.to_json(*arguments)
end

data = { name: "é\"\n", list: [1, 2.5, nil, true, [], {}], 3 => :sym, big: 2**70, point: Point.new(1, 2), range: 1..2 }
puts data.to_json, JSON.pretty_generate(data), JSON.generate(["é😀"], ascii_only: true), JSON.dump(nil)
puts [0.0, 100.0, 1e14, 1e15, 1.5e300, 0.001, 1e-7, 1.25e-12, -3.14].to_json
p JSON.parse(data.to_json), JSON.parse('{"a": {"b": [1e2, "\ud83d\ude00"]}} // done', symbolize_names: true)
p JSON.parse('["a"]', freeze: true).then { [_1.frozen?, _1[0].frozen?] }, JSON.parse("2"), JSON["[1]"], JSON([1])
["", "{a: 1}", "[1,]", "1 2", "oops", "[" * 101 + "1" + "]" * 101].each { |text| attempt { JSON.parse(text) } }
attempt { JSON.parse(nil) }
attempt { JSON.generate(Float::NAN) }

scanner = StringScanner.new("é = 12if (x2 <= 3.5)\nend")
tokens = []
until scanner.eos?
  next if scanner.skip(/\s+/)
  tokens << if scanner.scan(/\b(if|end)\b/) then scanner[1].to_sym
            elsif scanner.scan(/\A\d+(?<fraction>\.\d+)?/) then scanner[:fraction] ? scanner.matched.to_f : scanner.matched.to_i
            else scanner.scan(/[[:alpha:]]\w*/) || scanner.scan("<=") || scanner.getch
            end
end
p tokens, $~, scanner

scanner.reset
p scanner.scan_until(/\d/), scanner.pre_match, scanner.post_match, scanner.pos, scanner.charpos, scanner
p scanner.check(/(?<=1)2/), scanner.check(/^2/), scanner.exist?(/x/), scanner.peek(3), scanner.scan_integer
p scanner.unscan.rest, scanner.matched?, (scanner << "!").rest_size
attempt { scanner.unscan }
attempt { scanner.pos = 99 }
