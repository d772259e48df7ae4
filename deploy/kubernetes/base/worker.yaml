apiVersion: apps/v1
kind: Deployment
metadata:
  name: tamiz-worker
spec:
  # No `replicas`, or applying this would undo what an autoscaler or `kubectl scale` has set.
  selector:
    matchLabels: { app.kubernetes.io/name: tamiz-worker }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tamiz-worker }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
    spec:
      containers:
        - name: tamiz
          args: [worker]
          ports: [{ name: http, containerPort: 9464 }]
          resources:
            requests: { cpu: "2" }
