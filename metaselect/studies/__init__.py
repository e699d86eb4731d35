"""The studies. Each computes a result and returns it; none prints or logs."""
