"""Does what each command asks, by putting together the folders below this one."""
