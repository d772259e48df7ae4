# Adds Prometheus with the alerts, and Grafana with the dashboard.
x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  cap_drop: [ALL]
  logging: { driver: local }

services:
  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    <<: *service
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in deploy/.env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/tamiz.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/tamiz.yaml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/tamiz.json:ro
      - grafana:/var/lib/grafana

volumes:
  prometheus:
  grafana:
