"""The built-in components. They arrive by entry point and use public names only, like any other plugin."""
