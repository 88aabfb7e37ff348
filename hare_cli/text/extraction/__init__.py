"""Reads documents, archives and mailboxes in worker processes, so that a bad one costs only itself."""
