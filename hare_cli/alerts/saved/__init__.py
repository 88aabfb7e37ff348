"""Standing queries that are saved by name in the home, and go on from where they stopped."""
