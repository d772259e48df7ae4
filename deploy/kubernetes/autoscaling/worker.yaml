# Needs KEDA, and a Prometheus that scrapes the workers.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: tamiz-worker
spec:
  scaleTargetRef: { name: tamiz-worker }
  minReplicaCount: 1 # the workers are what measures the lag
  maxReplicaCount: 12 # processes beyond the number of partitions stand idle
  advanced:
    horizontalPodAutoscalerConfig:
      # Each change pauses the whole group for a rebalance, so changes are few.
      behavior:
        scaleUp:
          stabilizationWindowSeconds: 60
          policies: [{ type: Percent, value: 100, periodSeconds: 120 }]
        scaleDown:
          stabilizationWindowSeconds: 600
          policies: [{ type: Pods, value: 1, periodSeconds: 300 }]
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus-operated.monitoring.svc:9090
        query: sum(max by (topic) (tamiz_lag{namespace="tamiz"}))
        threshold: "30000" # for each pod: about a minute's work for `transformer` on two cores
        ignoreNullValues: "false" # no figure is not the same as no lag
