"""The operations behind the commands, and the process that keeps them warm."""
