"""The estimators. Each composes a start, regularizers and the engine."""
