"""Sentence encoders: the default one, and those that users name."""
