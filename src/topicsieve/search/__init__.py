"""Finding documents: exactly, by a query, or by what words and examples teach."""
