"""Files that hold our objects: written whole or not at all, and opened without running code."""
