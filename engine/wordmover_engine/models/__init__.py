"""Models give words vectors and weights."""
