"""hsearch: find things in your own files by meaning."""

__version__ = "0.2.0"
