Person = Struct.new(:name, :age, :city)
people = (1..2000).map { |i| Person.new("p#{i}", 18 + i * 7 % 60, %i[oslo rome lima kiev][i % 4]) }
total = 0
1100.times do |round|
  total += people.select { |p| p.age > 30 }.map(&:age).sum
  total += people.group_by(&:city).transform_values { |ps| ps.max_by(&:age).age }.values.sum
  total += people.each_slice(10).count { |s| s.any? { |p| p.age == round % 60 } }
  total += people.each_with_index.map { |p, i| p.age * i }.reduce(:+)
  total += people.zip(people.rotate).count { |a, b| a.age < b.age }
end
p total
