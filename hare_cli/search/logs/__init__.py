"""Searches logs by their records, where other files are searched by their passages."""
