"""Keeps an index in step with its files: scan, read, commit the text, then encode it."""
