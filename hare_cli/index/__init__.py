"""The table, the saved states, and the work that keeps them in step with the files."""
