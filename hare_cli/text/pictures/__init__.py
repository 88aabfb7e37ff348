"""Opens pictures, and finds what they say of themselves. A worker does that, and `asking.py` gives it its orders."""
