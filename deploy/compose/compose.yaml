# A trial realm on one machine. Run ./setup.sh once, then `docker compose up`.
name: latte

x-latte: &latte
  image: latte-pkg:0.2.0
  pull_policy: never
  # The owner of ./state.
  user: ${LATTE_USER:?run ./setup.sh first}
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-server: &server
  <<: *latte
  restart: unless-stopped
  stop_grace_period: 35s
  ulimits: {memlock: 268435456}

services:
  root:
    <<: *server
    hostname: root
    command: [serve, --config, /var/lib/latte/config.yaml]
    volumes: [./state/root:/var/lib/latte]
    ports: [127.0.0.1:9464:9464]

  eng:
    <<: *server
    hostname: eng
    command: [serve, --config, /var/lib/latte/config.yaml]
    environment:
      PGHOST: postgres
      PGPASSWORD: ${DATABASE_PASSWORD}
    volumes: [./state/eng:/var/lib/latte:ro]
    networks: [default, database]
    ports: [127.0.0.1:9465:9464]
    depends_on:
      root: {condition: service_started}
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: latte
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD}
    # Since 18 the image keeps its data in a folder for each major version, below this one.
    volumes: [postgres:/var/lib/postgresql]
    networks: [database]
    healthcheck:
      # Over TCP, which it opens only once the database is made.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=latte]
      interval: 2s
      retries: 60

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../prometheus:/etc/prometheus/rules:ro
      - prometheus:/prometheus
    ports: [127.0.0.1:9090:9090]

  grafana:
    image: grafana/grafana:12.3.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD}
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/latte.json
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/latte.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/latte.yaml:ro
      - ../grafana/latte.json:/etc/grafana/dashboards/latte.json:ro
    ports: [127.0.0.1:3000:3000]

  # Clients, for `docker compose run --rm alice key fetch`.
  alice:
    <<: *latte
    profiles: [clients]
    entrypoint: [latte]
    environment: {LATTE_HOME: /var/lib/latte}
    volumes: [./state/alice:/var/lib/latte]

  operator:
    <<: *latte
    profiles: [clients]
    environment: {LATTE_HOME: /var/lib/latte}
    volumes: [./state/operator:/var/lib/latte]

networks:
  database: {internal: true}

volumes:
  postgres:
  prometheus:
