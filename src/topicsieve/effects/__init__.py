"""How topics bear on an outcome, and covariates on topics, from arrays and tables alone."""
