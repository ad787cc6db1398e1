# The five services and their stores on one machine. See docs/deploy.md.
name: bookside

# Docker otherwise keeps every line that a container has written.
x-rotated: &rotated
  driver: json-file
  options: {max-size: 10m, max-file: "5"}

x-bookside: &bookside
  image: bookside
  pull_policy: never
  env_file:
    - path: settings.env
      required: false
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  logging: *rotated
  stop_grace_period: 90s

# Alive rather than ready: the retriever is not ready until `ingest`, which waits for it, has run.
x-alive: &alive
  test:
    - CMD
    - python
    - -c
    - from urllib.request import urlopen; urlopen('http://127.0.0.1:9100/healthz')
  # `start_interval` would let this be longer, but needs Docker Engine 25.
  interval: 10s
  timeout: 10s
  start_period: 60s

services:
  gateway:
    <<: *bookside
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args:
        MULTILINGUAL: ${MULTILINGUAL:-off}
    pull_policy: build
    command: run gateway --host 0.0.0.0 --port 8000 --metrics-port 9100
    environment:
      - BOOKSIDE_RETRIEVER_ADDR=retriever:50052
      - BOOKSIDE_ANSWERER_ADDR=answerer:50053
      - BOOKSIDE_LOGGER_ADDR=logger:50054
      - BOOKSIDE_VALKEY_URL=valkey://:${VALKEY_PASSWORD:?set it in deploy/.env}@valkey:6379
      - BOOKSIDE_ADMIN_TOKEN
      - BOOKSIDE_INGEST_TOKEN
      # Named only if .env sets it. Otherwise it would unset a code that is in settings.env.
      - ${BOOKSIDE_ACCESS_CODE:+BOOKSIDE_}ACCESS_CODE
    # Loopback only: put a proxy that does HTTPS in front.
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["outbox:/data"]
    healthcheck:
      <<: *alive
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')
    # So that it stops first, and can still drain its outbox.
    depends_on: [retriever, answerer, logger, valkey]

  embedder:
    <<: *bookside
    command: run embedder --host 0.0.0.0 --port 50051 --metrics-port 9100
    environment:
      OPENAI_API_KEY:
    healthcheck: *alive

  retriever:
    <<: *bookside
    command: run retriever --host 0.0.0.0 --port 50052 --metrics-port 9100
    environment:
      BOOKSIDE_EMBEDDER_ADDR: embedder:50051
      QDRANT_URL: http://qdrant:6333
      QDRANT_API_KEY: ${QDRANT_API_KEY:?set it in deploy/.env}
    healthcheck: *alive
    depends_on: [embedder, qdrant]

  answerer:
    <<: *bookside
    command: run answerer --host 0.0.0.0 --port 50053 --metrics-port 9100
    environment:
      BOOKSIDE_RETRIEVER_ADDR: retriever:50052
      BOOKSIDE_EMBEDDER_ADDR: embedder:50051
      OPENAI_API_KEY:
    healthcheck: *alive
    depends_on: [retriever, embedder]

  logger:
    <<: *bookside
    command: run logger --host 0.0.0.0 --port 50054 --metrics-port 9100
    environment:
      DATABASE_URL: postgresql://bookside:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres:5432/bookside
    healthcheck: *alive
    depends_on:
      postgres: {condition: service_healthy}

  ingest:
    <<: *bookside
    command: ingest /book
    restart: on-failure:3
    environment:
      BOOKSIDE_RETRIEVER_ADDR: retriever:50052
    volumes:
      - type: bind
        source: ${BOOK:?set it in deploy/.env}
        target: /book
        read_only: true
    depends_on:
      embedder: {condition: service_healthy}
      retriever: {condition: service_healthy}

  qdrant:
    image: qdrant/qdrant:v1.20.2
    restart: unless-stopped
    logging: *rotated
    environment:
      QDRANT__SERVICE__API_KEY: ${QDRANT_API_KEY:?set it in deploy/.env}
      QDRANT__TELEMETRY_DISABLED: "true"
      # At INFO it logs every request, and a retriever polls it each second.
      QDRANT__LOG_LEVEL: WARN
    volumes: ["qdrant:/qdrant/storage"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    logging: *rotated
    environment:
      POSTGRES_USER: bookside
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, bookside]
      interval: 5s
      start_period: 60s

  # Holds counters only, so nothing is saved.
  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    logging: *rotated
    command: [valkey-server, --save, "", --requirepass, "${VALKEY_PASSWORD:?set it in deploy/.env}"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    logging: *rotated
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    logging: *rotated
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in deploy/.env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/bookside/dashboard.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/bookside.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/bookside.yaml:ro
      - ./grafana/dashboard.json:/etc/bookside/dashboard.json:ro
      - grafana:/var/lib/grafana

volumes:
  outbox:
  qdrant:
  postgres:
  prometheus:
  grafana:
