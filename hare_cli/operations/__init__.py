"""What each command does, put together from the folders below this one."""
