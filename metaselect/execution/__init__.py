"""Running tasks: in this process or in workers, with or without a cache."""
