"""What an external corpus says about words: which go together, and what an unknown one means."""
