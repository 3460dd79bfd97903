require_relative "../showing"

show { [Probe.fifteen(*1..15), Probe.five(*1..5), Probe.as_array, Probe.as_array(1, a: 2), Probe.as_list(*1..20)] }
show { Probe.add(1) }
show { %i[add fifteen as_list as_array].map { Probe.method(it).then { |m| [m.arity, m.parameters.size, m.source_location] } } }
show { Probe.bad_arity(16) }

[["0"], ["0", 1], ["11", 1], ["11", 1, 2], ["11"], ["1*", 1, 2, 3], ["1*"], ["11*1", 1, 2], ["11*1", *1..5], ["111", 1, 2],
 ["01:", { a: 1 }]].each { |arguments| show { Probe.scan(*arguments) } }
show { Probe.scan("01:", a: 1) }
show { Probe.scan("1:", a: 1) }
show { Probe.scan("*", a: 1) }
show { [Probe.scan("&") { 5 }[1][0].call, Probe.scan("&")] }
show { [Probe.keywords(must: 1), Probe.keywords(may: 2, must: 1)] }
show { Probe.keywords(may: 2) }
show { Probe.keywords(must: 1, other: 2, more: 3) }

class Parent
  def self.inherited(child) = puts("inherited by #{child}")
  def greet(name) = "hello #{name} #{yield if block_given?}"
end
child = Probe.furnish(Probe.define_class(Probe, "Child", Parent))
show { [child, child.ancestors.first(3), child.own, child::ANSWER, child.new.open, child.new.ajar] }
show { [child.private_instance_methods(false), child.protected_instance_methods(false), child.public_instance_methods(false).sort] }
show { child.new.tap { it.size = 3 }.size }
show { child.new.hidden }
show { child.new.to_s }
show { child.new.greet("you") { "there" } }
show { Probe.furnish(Probe.define_class(Object, "Orphan", Object)).new.greet }
show { Probe.furnish(Class.new { def self.inspect = "it" }.freeze) rescue $!.class }
show { Probe.define_class(Probe, "Child", Parent).equal?(child) }
show { Probe.define_class(Probe, "Box", String) rescue $!.class }
show { Probe.define_module("String") rescue $!.class }
show { Probe.undef_alloc(child).new }
show { [Probe.both, Object.new.extend(Probe).send(:both), everywhere] }

show { [Probe.const_get(child, :ANSWER), Probe.const_get(Probe, :String), Probe.const_defined(child, :String)] }
show { Probe.const_get(child, :Missing) }
show { Probe.path2class("Probe::Child") }
show { Probe.path2class("Probe::Missing::Deeper") }
show { [Probe.class_names(1), Probe.class_names(Object.new.tap(&:singleton_class)), Probe.class_names(nil)] }

[Object.new, +"text", Class.new].each do |holder|
  show { [Probe.iv_set(holder, "@seen", 1), Probe.iv_set(holder, "unseen", 2), holder.instance_variables] }
  show { %w[@seen unseen @unset].map { Probe.iv_get(holder, it) } }
end
show { Probe.iv_set(:symbol, "@a", 1) }
show { [Probe.gv_set("shared", 5), $shared] }
show { [Probe.count_up, $counter, $counter = 10, Probe.count_up, $counter] }
show { [require("probe"), require("probe.so"), $LOADED_FEATURES.grep(/probe/).map { File.basename(it) }] }
