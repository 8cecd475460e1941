"""Runs as files: their format, and the way there and back."""
