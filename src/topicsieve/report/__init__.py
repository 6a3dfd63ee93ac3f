"""The HTML report and the plots, from tables alone."""
