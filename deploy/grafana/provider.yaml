apiVersion: 1
providers:
  - name: Tamiz
    type: file
    options: { path: /etc/grafana/dashboards }
