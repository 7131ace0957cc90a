"""A collection at work: the options that it remembers, its index in a process, questions and edits."""
