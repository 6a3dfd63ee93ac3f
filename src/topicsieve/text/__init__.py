"""From a text to its words and phrases: scanning, spelling, masking, languages and vocabulary."""
