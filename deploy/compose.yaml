# The team's PostgreSQL. Untested with Docker. See docs/team.md.
#   POSTGRES_PASSWORD=... docker compose -f deploy/compose.yaml up -d
name: skillgauge

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: skillgauge
      POSTGRES_DB: skillgauge
      POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?choose a password, and set POSTGRES_PASSWORD}"
    ports:
      # There is no TLS, so set SKILLGAUGE_LISTEN only to an address on a private network.
      - "${SKILLGAUGE_LISTEN:-127.0.0.1}:5432:5432"
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "skillgauge", "-d", "skillgauge"]
      interval: 10s
      timeout: 5s
      retries: 5

volumes:
  data: {}
