"""What each kind of result says, as blocks."""
