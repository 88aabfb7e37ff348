"""The one query language: words, phrases, exclusions and times."""
