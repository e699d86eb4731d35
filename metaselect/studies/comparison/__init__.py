"""How two tables differ: in their complexity, in their columns and in their rows."""
