"""The processes that run shards: Celery workers, their sweeper, and the embedded runner."""
