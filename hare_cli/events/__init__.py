"""Sums up logs: their kinds of event, what is new among those, and their records in one order of time."""
