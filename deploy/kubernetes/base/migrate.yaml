apiVersion: batch/v1
kind: Job
metadata:
  name: tamiz-migrate
spec:
  # A job cannot be changed, so a finished one makes way for the next version's.
  ttlSecondsAfterFinished: 600
  template:
    metadata:
      labels: { app.kubernetes.io/name: tamiz-migrate }
    spec:
      restartPolicy: Never
      containers:
        - name: tamiz
          args: [migrate]
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 256Mi }
