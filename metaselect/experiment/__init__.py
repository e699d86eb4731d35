"""Experiments: a YAML spec in, a result folder and MLflow runs out."""

DEFAULT_OUTPUT = "metaselect-runs"
