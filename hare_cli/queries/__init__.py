"""The one query language: words, phrases, exclusions, conditions and times."""
