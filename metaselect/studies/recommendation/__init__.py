"""Which classifier to use on one table, and what to expect of it."""
