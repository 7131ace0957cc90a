"""Scores for pairs of texts."""
