"""Finds pictures by what they show, and puts them among the hits that text has given."""
