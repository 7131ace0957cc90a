"""Second, the job is planned and stored, whole or not at all."""
