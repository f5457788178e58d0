# Lore on Postgres and Valkey. See docs/deploy.md.
#
#   POSTGRES_PASSWORD=... docker compose up -d
#   docker compose logs lore        # the first key
services:
  lore:
    build: .
    environment:
      LORE_DATABASE_URL: postgres://lore@postgres:5432/lore
      LORE_VALKEY_URL: valkey://valkey:6379
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    ports:
      - 127.0.0.1:3207:3207
    depends_on:
      postgres:
        condition: service_healthy
      valkey:
        condition: service_started
    stop_grace_period: 70s # Lore drains for up to a minute
    restart: unless-stopped

  postgres:
    image: pgvector/pgvector:pg18
    environment:
      POSTGRES_USER: lore
      POSTGRES_DB: lore
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "lore"]
      interval: 2s
      retries: 30
    restart: unless-stopped

  valkey:
    image: valkey/valkey:9
    # What it holds is volatile by design.
    command: ["valkey-server", "--save", "", "--maxmemory", "256mb"]
    restart: unless-stopped

volumes:
  postgres:
