# A server and two workers on PostgreSQL and Redis. docs/cluster.md says how to start it.
# Other settings, such as CITEWELL_LLM_URL, go in a file `.env` beside this one.
name: citewell

x-citewell: &citewell
  build: .
  init: true
  restart: unless-stopped
  # Longer than CITEWELL_DRAIN_SECONDS.
  stop_grace_period: 40s
  env_file:
    - path: .env
      required: false
  environment:
    CITEWELL_ADMIN_KEY: ${CITEWELL_ADMIN_KEY:?Set it to a long random text}
    CITEWELL_DATABASE_URL: postgresql://citewell@postgres/citewell
    CITEWELL_REDIS_URL: redis://redis:6379
    CITEWELL_FILES_URL: /files
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set it to a long random text}
  volumes:
    - files:/files
    - models:/models
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started
    models:
      condition: service_completed_successfully

services:
  server:
    <<: *citewell
    command: [serve, --host, 0.0.0.0]
    # It speaks plain HTTP, so only a TLS proxy on this machine should reach it.
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *citewell
    command: [worker, --host, 0.0.0.0, --port, "8000"]
    deploy:
      replicas: 2

  models:
    <<: *citewell
    command: [models, pull]
    restart: "no"
    depends_on: {}
    healthcheck:
      disable: true

  postgres:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    shm_size: 256mb
    environment:
      POSTGRES_USER: citewell
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it to a long random text}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which its first start leaves closed until the database is made.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, citewell]
      interval: 2s
      retries: 30

  redis:
    image: redis:8
    restart: unless-stopped
    # It holds nothing that has to outlast it.
    command: [redis-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, allkeys-lru]

volumes:
  files:
  models:
  postgres:
