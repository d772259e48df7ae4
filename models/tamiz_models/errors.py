class ModelError(Exception):
    """A model, device or training set cannot be used. The message says why, in one line."""
