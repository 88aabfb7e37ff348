"""Which files, and when: what is selected, what has changed, and where a rotated file went."""
