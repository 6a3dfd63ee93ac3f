"""The topics that a text mentions, each with the clause that shows it."""
