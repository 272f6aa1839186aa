# docs/services.md has the commands. Settings go in deploy/.env.
name: firstfault

x-firstfault: &firstfault
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file:
    - path: .env
      required: false
  environment:
    FIRSTFAULT_URL: ${FIRSTFAULT_URL:-http://localhost:8000}
    DATABASE_URL: postgresql://firstfault@postgres:5432/firstfault
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in deploy/.env}
    REDIS_URL: redis://redis:6379/0
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 15s

services:
  web:
    <<: *firstfault
    command: [web, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')
      interval: 30s
      timeout: 15s
      start_period: 60s

  worker:
    <<: *firstfault
    command: [worker]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: firstfault
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, firstfault]
      interval: 5s
      retries: 20
    restart: unless-stopped

  # Redis holds only the ids of waiting jobs, and the sweep replaces any that it loses.
  redis:
    image: redis:7
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
    restart: unless-stopped

volumes:
  postgres:
