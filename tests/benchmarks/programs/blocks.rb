numbers = (1..1000).to_a
total = 0
4000.times do |round|
  total += numbers.map { |n| n * round }.select(&:even?).inject(0) { |sum, n| sum + n % 7 }
  numbers.each_with_index { |n, index| total += 1 if n + index > 1500 }
  total += numbers.count { |n| n % 3 == 0 }
  total += (1..500).sum { |n| n & round }
  total += numbers.find { |n| n > 800 }
end
p total
