syllables = %w[ka zu mi to ra ne shi po lu ve]
seed = 7
lines = Array.new(4000) do
  Array.new(12) do
    seed = (seed * 1_103_515_245 + 12_345) % 2_147_483_648
    "#{syllables[seed / 7 % 10]}#{syllables[seed / 101 % 10]}#{syllables[seed / 1009 % 10]}"
  end.join(" ")
end

counts = Hash.new(0)
report = +""
50.times do |round|
  lines.each do |line|
    line.split(" ").each do |word|
      counts[word] += 1
      counts[word.upcase] += 1 if word.start_with?("ka")
    end
  end
  counts.each { |word, count| report << "#{word}:#{count + round}\n" }
end
p counts.size, report.size, counts.max_by { |word, count| [count, word] }
