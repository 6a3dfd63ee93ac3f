"""Turning files into plain data: tables of texts, or bags of words.

Start at `reading.py`. A new format needs a reader, and an entry in `formats.py`.
This file imports nothing, so that the sandbox starts quickly.
"""
