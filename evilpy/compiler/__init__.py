"""Ruby source to bytecode: `parser` builds a tree, `codegen` turns it into instructions, `source` joins them."""
