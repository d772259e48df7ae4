# One host: see docs/deployment.md. Variables come from deploy/.env.
name: tamiz

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local } # the default driver never rotates its files

x-tamiz: &tamiz
  <<: *service
  build: { context: .., dockerfile: deploy/Dockerfile }
  platform: linux/amd64 # Faust has no wheels for Linux on Arm
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  configs: [{ source: settings, target: /etc/tamiz/tamiz.toml }]
  environment:
    TAMIZ_CONFIG: /etc/tamiz/tamiz.toml
    TAMIZ_BROKER: kafka:19092
    TAMIZ_DATABASE_URL: postgresql://tamiz@postgres/tamiz
    # Outside the URL, where some characters would need escaping.
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?set it in deploy/.env}

services:
  kafka:
    <<: *service
    image: apache/kafka:4.3.1
    ports: ["127.0.0.1:${KAFKA_PORT:-9092}:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:${KAFKA_PORT:-9092},INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # Topics are made when first named. Their partitions are the most workers that can share one.
      KAFKA_NUM_PARTITIONS: 12
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_MIN_ISR: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 30s
      timeout: 20s
      start_period: 2m
    stop_grace_period: 1m

  postgres:
    <<: *service
    image: postgres:18
    shm_size: 256m
    volumes: ["postgres:/var/lib/postgresql"]
    environment:
      POSTGRES_USER: tamiz
      POSTGRES_PASSWORD: *password
      POSTGRES_INITDB_ARGS: --encoding=UTF8
    healthcheck:
      # Over TCP, where the temporary server of the first start does not listen.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tamiz]
      interval: 10s
      start_period: 1m
    stop_grace_period: 1m

  migrate:
    <<: *tamiz
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  worker:
    <<: *tamiz
    command: [worker]
    depends_on:
      kafka: { condition: service_healthy }
      migrate: { condition: service_completed_successfully }
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen('http://127.0.0.1:9464/readyz')
      start_period: 5m
    stop_grace_period: 40s # it stores what it holds within 30

  console:
    <<: *tamiz
    command: [serve]
    ports: ["127.0.0.1:${CONSOLE_PORT:-8080}:8080"]
    depends_on:
      migrate: { condition: service_completed_successfully }
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen('http://127.0.0.1:8080/readyz')
      start_period: 5m

configs:
  settings: { file: tamiz.toml }

volumes:
  kafka:
  postgres:
