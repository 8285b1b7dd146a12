# UNTESTED: `docker compose config` accepts this, but it has never been started. See docs/team.md.
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 16)" > .env
#   docker compose run --rm knockon token create platform --role admin
#   docker compose up -d
name: knockon

services:
  knockon:
    build: .
    init: true
    restart: unless-stopped
    # Requests under way get 20 seconds.
    stop_grace_period: 30s
    # knockon speaks plain HTTP. Put a proxy with TLS before it.
    ports: ["127.0.0.1:5000:5000"]
    # All of .env is passed on, because knockon.yml chooses the names of the variables that hold webhooks' secrets.
    env_file: [{ path: .env, required: false }]
    environment:
      KNOCKON_ACCESS: /etc/knockon/access.yml
      KNOCKON_OIDC_SECRET:
      KNOCKON_DB: postgres://knockon@postgres/knockon
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      KNOCKON_PUBLIC_URL:
      KNOCKON_RETAIN:
      KNOCKON_KAFKA_BROKERS:
      KNOCKON_KAFKA_TOPICS:
      KNOCKON_KAFKA_GROUP:
      KNOCKON_KAFKA_TLS:
      KNOCKON_KAFKA_SASL:
      KNOCKON_KAFKA_USERNAME:
      KNOCKON_KAFKA_PASSWORD:
    volumes:
      - files:/data
      - type: bind
        source: ${KNOCKON_ACCESS_FILE:-./examples/access.yml}
        target: /etc/knockon/access.yml
        read_only: true
        # A mistyped path must stop the start, and not become an empty folder.
        bind: { create_host_path: false }
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: knockon
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that sets the database up listens only on its socket.
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "knockon"]
      interval: 2s
      retries: 30

volumes:
  database:
  files:
