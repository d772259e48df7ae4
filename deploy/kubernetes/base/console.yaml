apiVersion: apps/v1
kind: Deployment
metadata:
  name: tamiz-console
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: tamiz-console }
  template:
    metadata:
      labels: { app.kubernetes.io/name: tamiz-console }
    spec:
      containers:
        - name: tamiz
          args: [serve]
          ports: [{ name: http, containerPort: 8080 }]
          resources:
            requests: { cpu: "1" }
          # Requests go on arriving until the service has dropped the pod.
          lifecycle: { preStop: { exec: { command: [sleep, "5"] } } }
---
apiVersion: v1
kind: Service
metadata:
  name: tamiz-console
spec:
  selector: { app.kubernetes.io/name: tamiz-console }
  ports: [{ name: http, port: 80, targetPort: http }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tamiz-console
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: tamiz-console }
