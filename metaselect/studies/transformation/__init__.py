"""Transformation selection (Bernadó-Mansilla and Macià-Antolínez): the least complex representation wins."""
