"""Ruby's object model, wholly in heap bytes: classes, lookup, instance variables and constants."""
