"""The commands: each parses its arguments, calls the API and renders the result."""
