"""From a path to chunks of text."""
