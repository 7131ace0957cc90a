"""Third, workers hear of it through Redis. A job may also arrive that way."""
