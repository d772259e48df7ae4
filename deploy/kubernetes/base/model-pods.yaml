# What workers and consoles share.
apiVersion: apps/v1
kind: Deployment
metadata: { name: any }
spec:
  template:
    spec:
      terminationGracePeriodSeconds: 40 # a worker stores what it holds within 30
      containers:
        - name: tamiz
          env:
            - { name: TAMIZ_CONFIG, value: /etc/tamiz/tamiz.toml }
            # Without a CPU limit, the model would start a thread for each of the node's cores.
            - name: TAMIZ_THREADS
              valueFrom: { resourceFieldRef: { resource: requests.cpu } }
          resources:
            requests: { memory: 768Mi }
            limits: { memory: 768Mi }
          # The console answers nothing until the model has loaded.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          volumeMounts: [{ name: settings, mountPath: /etc/tamiz, readOnly: true }]
      volumes: [{ name: settings, configMap: { name: tamiz-settings } }]
