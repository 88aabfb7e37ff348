"""Makes a recurrent encoder from a transformer and some text."""
