"""Finding test items inside the rows of a corpus."""
