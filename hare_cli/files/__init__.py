"""Decides which files are selected, notices which have changed, and finds where a rotated file went."""
