"""The JSON APIs: Tamiz's own, and Perspective's."""
