"""Keeps credentials out: a file that holds nothing else is skipped, and in any other file they are masked.

`rules.py` is the table of what is masked, and `masks.py` applies it. Raise `SHARED_VERSION` in ../formats/__init__.py
with any change to what is found here, so that indexed files are read again.
"""
