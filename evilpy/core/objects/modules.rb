# A class cannot be mixed in.

class Class
  undef append_features, prepend_features, extend_object, module_function, refine
end
