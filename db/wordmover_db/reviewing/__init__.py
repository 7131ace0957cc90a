"""A reviewer's decisions on a dedup job. They are applied to its rows, so every export and query honours them."""
