p " aéb-c ".strip("a-c ", "^c"), "éaé".lstrip("é"), "éaé".rstrip("é"), "aaa".strip("a"), "\0a".rstrip("a")
p "aa".dup.lstrip!("b"), "xxaxx".dup.strip!("x"), "a  ".dup.rstrip!("^a"), " a ".strip
p(("a".strip(1) rescue $!))
