"""The one analysis of text into terms."""
