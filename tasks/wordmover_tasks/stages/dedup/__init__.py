"""The stages of a dedup job."""
