"""Reading the files that people have, and writing ones that their tools open."""
