"""Bytes or file rows to messages."""
