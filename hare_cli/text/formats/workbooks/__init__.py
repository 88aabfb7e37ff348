"""Reads the cells of spreadsheets as they are shown, and finds the tables among them. ../sheets.py is the reader."""
