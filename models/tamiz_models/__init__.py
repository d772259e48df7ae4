"""Text in, scores out: the normaliser, the networks, and how they are run and trained."""
