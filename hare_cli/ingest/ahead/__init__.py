"""Reads many new files on all the cores at once, ahead of the loop that commits them."""
