"""Tables of topics, documents and shares by group and period, from arrays alone."""
