"""Classifier selection (Hernández-Reyes et al. 2005): learning which classifier suits which complexity."""
