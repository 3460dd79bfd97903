"""What a program sees of the world around it: streams, files, time, loading and the collector."""

FEATURES = ("globals", "io", "output", "paths", "loading", "program")
