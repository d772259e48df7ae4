"""What happens to a text before a network sees it."""
