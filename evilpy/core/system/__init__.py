"""What a program sees of the world around it: streams, files, time, loading and the collector."""

FEATURES = ()
