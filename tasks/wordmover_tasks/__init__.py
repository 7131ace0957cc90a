"""The life of a job: reading, submitting, queue, running. `kinds` says what each kind of job does on the way."""
