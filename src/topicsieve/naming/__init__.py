"""Names for topics: phrases from their documents, or what a user's own writer makes of them."""
