text = ("The quick brown fox jumps over the lazy dog. " * 40).freeze
total = 0
850.times do |k|
  enc = text.each_char.map { |c| c.between?("a", "z") ? ((c.ord - 97 + k) % 26 + 97).chr : c }.join
  freq = enc.downcase.delete("^a-z").chars.tally
  total += freq.max_by { |c, n| [n, c] }[1] + enc.split.uniq.sort_by(&:length).last.size
  total += enc.split(".").map { |s| s.strip.capitalize }.join(". ").size
end
p total
