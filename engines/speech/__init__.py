"""Turns sound into words. It needs the `media` extra, and runs only in a worker process."""

SAMPLE_RATE = 16_000  # All sound here has one channel, and this many 16-bit samples a second.
