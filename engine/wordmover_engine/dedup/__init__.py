"""Finding duplicates: candidates, exact WMD, a verdict, then clusters."""
