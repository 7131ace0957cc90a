"""First, a job's input is read: from the user's records to blocks and rows."""
