"""Text to vectors. Engines know nothing of files or of the index."""
