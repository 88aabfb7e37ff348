"""Standing queries: what is new in a followed file, whether it matches, and reporting it once."""
