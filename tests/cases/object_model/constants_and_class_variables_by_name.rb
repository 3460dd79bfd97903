def attempt
  p yield
rescue NameError, TypeError => error
  puts "#{error.class}: #{error.message.lines.first.chomp}"
end

module Shop
  TAX = 20
  SECRET = 1
  private_constant :SECRET

  class Cart
    LIMIT = 3
    @@made = 0
  end

  class Trolley < Cart; end
end

p Shop.constants.sort, Shop::Trolley.constants, Shop::Trolley.constants(false)
attempt { Object.const_get("Shop::Trolley::LIMIT") }
attempt { Shop.const_get(:String) }
attempt { Shop.const_get(:String, false) }
attempt { Object.const_get("Shop::Cart::String") }
attempt { Object.const_get("Shop::TAX::Rate") }
attempt { Shop::SECRET }
attempt { Shop.const_get("tax") }
attempt { [Shop.const_defined?("Cart::LIMIT"), Shop.const_defined?(:Nothing), Shop.const_source_location(:TAX).last] }
attempt { Shop.send(:remove_const, :TAX) }
attempt { Shop::TAX }

def Shop.const_missing(name) = "no #{name}"
attempt { [Shop::TAX, Shop::SECRET] }

Shop::Trolley.class_variable_set(:@@made, 5)
attempt { [Shop::Cart.class_variable_get(:@@made), Shop::Trolley.class_variables, Shop::Trolley.class_variables(false)] }
attempt { Shop::Trolley.remove_class_variable(:@@made) }
attempt { Shop::Cart.class_variable_get(:made) }

outer = Module.new
outer.const_set(:Inner, Class.new)
outer.set_temporary_name("draft")
p outer::Inner.name
Final = outer
p Final::Inner.name, Shop::Cart.subclasses, Shop::Cart.singleton_class.attached_object

module InFront; SIDE = :front; end
class Behind; SIDE = :behind; prepend InFront; end
class Below < Behind; def side = SIDE; end
p Behind::SIDE, Below::SIDE, Below.new.side, Below.const_get(:SIDE)
