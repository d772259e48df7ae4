# For the Prometheus Operator.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: tamiz-worker
spec:
  selector:
    matchLabels: { app.kubernetes.io/name: tamiz-worker }
  podMetricsEndpoints: [{ port: http, interval: 15s }]
