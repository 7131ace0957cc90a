"""Scripts that do the same work with other tools, each used as its own documentation advises."""
