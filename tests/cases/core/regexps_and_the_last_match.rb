def attempt
  p yield
rescue StandardError => error
  puts "#{error.class}: #{error.message}"
end

def matches_elsewhere = "zzz" =~ /z+/

"héllo wörld" =~ /(l+)(x)?o/
matches_elsewhere
p $~, $1, $2, $`, $', $+, $~.offset(0), $~.byteoffset(0), Regexp.last_match(1)
p "abc".match?(/c/), $~[0]
p "abc" =~ /x/, $~, $1

if /(?<year>\d{4})-(?<month>\d\d)/ =~ "on 2024-05-17"
  p year, month, $~.named_captures, $~.names, $~.pre_match
end
case "k=v".match(/(?<key>\w)=(?<value>\w)/)
in { key:, value: } then p [key, value]
end
%w[12 ab +].each do |token|
  case token
  when /\A\d(\d)/ then p $1
  when /[a-z]+/ then p $&
  else p $~
  end
end

p "one two".gsub(/(\w)(\w*)/) { $1.upcase + $2.gsub(/[aeiou]/) { $&.succ } + $1.to_s }
p "one two".gsub(/\w+/, &:capitalize), "a-b".gsub(/\w/).with_index.map { |text, index| text * index }
p "cat hat".gsub(/[ch]at/, "cat" => "dog"), "abc".gsub(//, "-"), "a.b".gsub(".", "\\\\"), "ab".sub(/(?<x>a)/, '\k<x>\0')
p "abc".sub("b", '[\`|\\\']'), "abc".dup.gsub!(/x/, ""), "a1b22".scan(/(\D)(\d+)/), "a1b22".scan(/\d+/)
"a=1, b=2".scan(/(\w)=(\d)/) { |key, value| p [key, value, $~.begin(0)] }
p %w[ab cd].grep(/(.)b/) { $1 }, "a, b;c".split(/([,;])\s*/), "abc".split(//, 2), "fooBarBaz".split(/(?=[A-Z])/)
p "1234567".gsub(/(\d)(?=(\d{3})+\z)/, '\1,'), "x(a(b))y"[/(?<group>\((?:[^()]|\g<group>)*\))/]
p "a\nb\n".scan(/^.*$/), "ÉCOLE".match?(/école/i), "HELLO".scan(/[a-z&&[^aeiou]]/i), "é".match?(/\w/), "é"[/[[:alpha:]]/]

part = /a.b/mi
p(/#{part}|c/, part.to_s, part.options, Regexp.union("a.b", part), Regexp.escape("1+1 [=] 2?"), %r{a/b}, /\//.source)
p Regexp.new("a # comment\n b", Regexp::EXTENDED).match?("ab"), /a/ == Regexp.new("a"), { /a/ => 1 }[/a/]

text = +"long enough to have its own buffer: " * 20
match = text.match(/(own) buffer/)
text.replace("gone")
p match[1], match.string.frozen?, match.post_match.size, match.values_at(0, -1)
p ("é" * 600 + "x").index(/x/), ("é" * 600).scan(/é/).size, ("éa" * 600).rindex(/é/)

attempt { Regexp.new("(") }
attempt { Regexp.new("[b-a]") }
attempt { Regexp.new('(?<a>\g<a>x|y)') }
attempt { "a".match(/(?<x>a)/)[:y] }
attempt { "a".sub(1, "b") }
attempt { "\xFF".b.match?(/é/) }
attempt { (changing = +"ab").gsub(/./) { changing << "c" } }
