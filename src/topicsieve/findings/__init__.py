"""What is said about topics beyond their sizes, and only where chance rarely gives it."""
