"""Functions from a file's content to lists of strings, each around a library's parser.

They run in the sandbox, where importing NumPy or Polars would use up the memory that it allows.
"""

# One reference, message or file, as a row of a table.
Record = dict[str, str | None]
