require_relative "../showing"

samples = [nil, true, false, 1, 2**70, 1.5, 1e300, :a, "dynamic #{1}".to_sym, "", [], {}, //, 1..2, Object.new, Class, Kernel]
show { (samples + [proc {}, 1r, 1i, "a".match(/a/)]).map { Probe.type(it) } }
[[1, 5], [nil, 7], ["", 8], [1.5, 21], [[], 4], [:a, 20]].each { |value, type| show { Probe.check_type(value, type) } }
show { [Probe.frozen_flag(+"a"), Probe.frozen_flag("a".freeze), Probe.set_frozen_flag([]).frozen?] }
show { Probe.check_frozen("a".freeze) }
show { [Probe.kind_of(1, Comparable), Probe.kind_of(1, String)] }
show { Probe.kind_of(1, 1) }

wrapped = Object.new
def wrapped.to_int = 7
def wrapped.to_f = 7.5
edges = [15, 16, 31, 32, 62, 63, 64].flat_map { [2**it - 1, 2**it, -2**it, -2**it - 1] }
%i[short int uint long ulong ll ull].each do |type|
  puts type
  [0, -1, *edges, 2.9, -2.9, 1e30, Float::NAN, -Float::INFINITY, wrapped, nil, true, "1", []].each do |value|
    show { Probe.send(type, value) }
  end
end

floats = [0.0, -0.0, 1.0, -2.5, 1e-77, 1.727233711018889e-77, 1e77, 2e77, 5e-324, Float::MAX, -Float::INFINITY, Float::NAN]
[*floats, 3, 2**80, 1/4r, wrapped, nil, true, "1.5", []].each { |value| show { Probe.double(value) } }
show { floats.map { Probe.double(it).equal?(it) } }
[["ff", 16], ["12x", 10], ["12x", 0], ["9" * 30, 10]].each { |text, base| show { Probe.parse(text, base) } }
[0, 258, -2, 2**79, -2**80, 2**80, -2**80 - 1].each { |number| show { Probe.big_endian(number) } }
show { [1.75, Float::INFINITY, -Float::INFINITY, Float::NAN].map { Probe.format_real(it) } }
