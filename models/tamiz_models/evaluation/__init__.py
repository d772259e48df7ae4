"""Measuring models, methods and terms on labelled rows."""
