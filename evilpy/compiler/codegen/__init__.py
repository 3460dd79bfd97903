"""Our own tree to instruction sequences."""
