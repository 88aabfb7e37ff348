"""hsearch: find things in your own files by meaning."""

__version__ = "0.3.0.dev0"
