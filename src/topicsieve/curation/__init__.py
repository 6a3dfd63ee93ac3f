"""An analyst's edits to the topics of a fitted model, and the model that has them."""
