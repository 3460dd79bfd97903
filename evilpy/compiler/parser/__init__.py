"""Ruby source to our own tree. Nothing outside this package sees tree-sitter."""
