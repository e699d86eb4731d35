"""What one column is, and how its cells become numbers. `kinds.py` decides; the other modules each know a kind."""
