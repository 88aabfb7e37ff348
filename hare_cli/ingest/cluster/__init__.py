"""Sends the heavy steps of tasks to a Ray cluster. `driver.py` runs here, and `remote.py` on its workers."""
