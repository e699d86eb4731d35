"""Reading files and OpenML into sheets, and choosing the target."""
