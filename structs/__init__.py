"""CRuby's C structs as Construct declarations, one module for each version."""
