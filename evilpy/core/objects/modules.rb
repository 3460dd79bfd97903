# What Module lacks, and what Class lacks besides: a class cannot be mixed in.

class Module
  unsupported ruby2_keywords, refinements, self.used_modules, self.used_refinements
end

class Class
  undef append_features, prepend_features, extend_object, module_function, refine
end
