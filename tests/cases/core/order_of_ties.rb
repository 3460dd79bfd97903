# Ruby promises no order among equal keys, but its programs print one.
WORDS = %w[pear fig apple kiwi plum date lime melon grape nut yam peach lemon mango berry olive leek kale corn bean pea oat]
p WORDS.sort_by(&:size), WORDS.sort_by { -it.size }, WORDS.first(16).sort_by(&:size), WORDS.sort_by { 0 }
p WORDS.sort_by { it.size.even? ? it.size : it.size / 2.0 }, WORDS.sort_by { [it.size] }, WORDS.sort_by { it[0] }
p WORDS.max_by(3, &:size), WORDS.min_by(4, &:size), WORDS.max(5) { |a, b| a.size <=> b.size }, WORDS.min(2), WORDS.max(0)
p WORDS.join.chars.tally.sort_by { |_, count| -count }, WORDS.join.chars.tally.max_by(6) { |_, count| count }

random = Random.new(7)
digests = [0, 1, 2, 17, 18, 33, 70].map do |size|
  keys = Array.new(size) { random.rand(size / 3 + 2) }
  places = (0...size).to_a
  orders = [places.sort_by { keys[it] }, places.min_by(3) { keys[it] }, places.max_by(size / 2) { keys[it] }]
  orders.flatten.inject(0) { |sum, place| (sum * 31 + place) % 1_000_003 }
end
p digests

asked = []
[3, 1, 2, 5, 4, 7, 6].sort { |a, b| (asked << [a, b]) && a <=> b }
p asked
p [2**62, 1.5, 2**53 + 1, 2.0**53, -1].sort_by { it }
[-> { [3, "a", 1].sort }, -> { [3, nil].dup.max }, -> { [1.0, Float::NAN].sort_by { it } }, -> { [1].min(-1) }].each do |attempt|
  attempt.call
rescue ArgumentError => error
  puts error.message
end
