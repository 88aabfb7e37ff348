"""Keeps an index in step with its files: `refresh.py` commits their text, and `queue.py` does what that leaves."""
