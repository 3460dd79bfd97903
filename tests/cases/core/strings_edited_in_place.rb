def attempt
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

# Each edit leaves a string that shares the buffer as it was.
original = "  the quick brown föx jumps over the lazy dog\n"
[
  ->(s) { s[2] = "T" }, ->(s) { s[6, 5] = "slow" }, ->(s) { s[/f(.)x/, 1] = "o" }, ->(s) { s["lazy"] = s[2..4] },
  ->(s) { s.slice!(0, 6) }, ->(s) { s.slice!(-4..) }, ->(s) { s.insert(-2, "!") }, ->(s) { s.insert(0, s) },
  ->(s) { s.strip! }, ->(s) { s.chomp! }, ->(s) { s.chop! }, ->(s) { s.upcase! }, ->(s) { s.downcase! },
  ->(s) { s.tr!("a-y", "b-z") }, ->(s) { s.squeeze!(" ") }, ->(s) { s.delete!("^a-m") }, ->(s) { s.reverse! },
  ->(s) { s.succ! }, ->(s) { s.sub!(/the/, "a") }, ->(s) { s.bytesplice(2, 3, "THE") }, ->(s) { s.setbyte(2, 84) },
  ->(s) { s.prepend(">") }, ->(s) { s.delete_prefix!("  the") }, ->(s) { s.clear }
].each do |edit|
  copy = original.dup
  tail = copy[4..]
  p [edit.call(copy).class, copy]
  raise "a sharer changed" unless tail == original[4..] && original.start_with?("  the quick")
end

queue = +"0123456789" * 5
front = queue.slice!(0, 3) while queue.size > 30
queue << "é"
p front, queue, queue.size, queue.bytesize

p %w[az Zz a9 -9 1.9 zz99 <<koala>> ***].map(&:succ), ("ax".."bb").to_a, "8".upto("11").to_a
p "a,b,,".split(","), "a,b,,".split(",", -1), " a  b ".split(" ", 2), "a\r\nb\n\n\nc".lines(chomp: true), "a\n\n\nb".lines("")
p "é".center(6, "·-"), "ß".upcase, "ÀB".swapcase, "a".casecmp?("A"), "e\u0301!".grapheme_clusters.size, "a\xFFb".scrub("?")
p "\xFF".b.to_sym, "\x7F\e", [1e15, 1e14].to_s, ["some text"].pack("p").unpack1("p")

attempt { "abc".freeze.strip! }
attempt { (+"abc")[5] = "x" }
attempt { (+"abc")["z"] = "x" }
attempt { (+"abc").insert(-6, "x") }
attempt { "é".byteindex("a", 1) }
attempt { "é" + "\xFF".b }
attempt { "abc".tr("z-a", "") }
