"""Compiled loops. None holds more than a few rows of distances at a time."""
