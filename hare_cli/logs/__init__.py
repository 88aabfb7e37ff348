"""Tells a log's records from speech, and finds their fields and their templates."""
