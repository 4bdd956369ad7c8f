# echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" >> .env
# docker compose up --build --detach --wait
# docker compose exec web thuds user add NAME
# Then open http://localhost:8000. See docs/deployment.md to serve other machines.

x-application: &application
  build: .
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgresql://thuds@postgres/thuds
    # Kept out of the URL, where some characters would need escaping.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a database password and put it in .env}
    REDIS_URL: redis://redis:6379/0
    THUDS_HOSTS: ${THUDS_HOSTS:-}
    THUDS_PROXIES: ${THUDS_PROXIES:-}
    THUDS_TLS: ${THUDS_TLS:-}
  # Any other setting of docs/deployment.md can go in .env too.
  env_file:
    - path: .env
      required: false
  volumes:
    - data:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  web:
    <<: *application
    command: thuds serve --host 0.0.0.0 --no-browser
    ports:
      - "${THUDS_PUBLISH:-127.0.0.1:8000}:8000"
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=4)"]
      interval: 10s
      timeout: 5s
      start_period: 60s

  worker:
    <<: *application
    command: thuds worker
    stop_grace_period: 30s

  redis:
    image: redis:7-alpine
    # The database is the record, so Redis keeps nothing on disk.
    command: [redis-server, --save, "", --appendonly, "no"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: thuds
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the temporary server that sets up a new database listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, thuds]
      interval: 5s
      start_period: 30s

volumes:
  data:
  postgres:
