"""Turning files into plain data: tables of texts, or bags of words.

Start at `reading.py`. A new format needs a name and a signature in `formats.py`, and a reader in
the table in `reading.py`. This file imports nothing, so that the sandbox starts quickly.
"""
