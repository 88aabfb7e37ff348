"""Reads what plain words say of a thing besides its topic: its kind, its people, its folder and its time."""
