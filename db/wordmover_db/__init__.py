"""Tables, queries and migrations. SQL is the truth about every job."""
