"""Exact optimal transport between bags of words."""
