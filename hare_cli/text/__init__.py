"""Turns a file's bytes into passages: it decodes them, reads their format, masks secrets and cuts the text."""
