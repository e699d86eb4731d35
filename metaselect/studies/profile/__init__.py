"""How hard a problem is, why, and where."""
