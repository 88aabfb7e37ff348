"""The commands: each parses its arguments, calls one operation and renders the result."""
