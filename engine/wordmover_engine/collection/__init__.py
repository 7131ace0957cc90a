"""The rows of a collection as arrays, and the questions that are put to them."""
