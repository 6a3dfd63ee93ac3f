"""Word co-occurrence statistics from an external corpus, and the ways in which models use them."""
