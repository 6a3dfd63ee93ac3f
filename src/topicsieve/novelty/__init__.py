"""What new documents hold that a model has not seen: unknown words and new themes."""
