"""From a text to its words."""
