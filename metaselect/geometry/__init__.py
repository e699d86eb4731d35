"""A problem and the geometric facts that measures share."""
