"""`evilpy shell`: the loop, its two kinds of input, completion, and the tour."""
