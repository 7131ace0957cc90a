x-wordmover: &wordmover
  build: .
  environment:
    WORDMOVER_BROKER_URL: redis://redis:6379/0
    WORDMOVER_DATABASE_URL: postgresql://wordmover:${POSTGRES_PASSWORD:-wordmover}@postgres:5432/wordmover
    WORDMOVER_TOKEN: ${WORDMOVER_TOKEN:-}
  volumes:
    - cache:/data
  depends_on:
    setup:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  redis:
    image: redis:7-alpine
    # A job sent straight to Redis exists only there until a worker has stored it.
    command: ["redis-server", "--appendonly", "yes", "--appendfsync", "always", "--maxmemory-policy", "noeviction"]
    ports:
      - "127.0.0.1:6379:6379"
    volumes:
      - redis:/data
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 5s
    restart: unless-stopped

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: wordmover
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-wordmover}
    ports:
      - "127.0.0.1:5432:5432"
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "wordmover"]
      interval: 5s
    restart: unless-stopped

  setup:
    <<: *wordmover
    command: ["wordmover", "models", "prepare"]
    depends_on:
      postgres:
        condition: service_healthy

  worker:
    <<: *wordmover
    command: ["wordmover", "worker", "--concurrency", "${WORKER_PROCESSES:-2}"]
    healthcheck:
      test: ["CMD", "wordmover", "status", "--own-worker"]
      interval: 30s
      start_period: 60s
    stop_grace_period: 60s
    restart: unless-stopped

  # Starts only if WORDMOVER_TOKEN is set.
  api:
    <<: *wordmover
    command: ["wordmover", "serve", "--host", "0.0.0.0"]
    ports:
      - "127.0.0.1:8000:8000"
    healthcheck:
      test: ["CMD", "python", "-c", "import socket; socket.create_connection(('127.0.0.1', 8000))"]
      interval: 30s
    restart: on-failure:3

volumes:
  cache:
  postgres:
  redis:
