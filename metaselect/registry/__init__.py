"""The contracts of the four kinds of component, and the catalogue of those installed."""
