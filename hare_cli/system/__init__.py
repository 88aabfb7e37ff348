"""The machine around hsearch: its home, the settings, the disk, locks, the service and the user's endpoint."""
