"""Finds every line that has what a query asks for, as grep does."""
