# One NVIDIA GPU for each worker pod. Needs NVIDIA's device plugin.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tamiz-worker
spec:
  # An extra pod would wait for ever where no GPU is spare.
  strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } }
  template:
    spec:
      tolerations: [{ key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }]
      containers:
        - name: tamiz
          image: tamiz-cuda
          env:
            # Stops if there is no GPU, where `auto` would crawl on the CPU.
            - { name: TAMIZ_DEVICE, value: cuda }
            # One process cannot prepare text as fast as a GPU scores it.
            - { name: TAMIZ_PROCESSES, value: "4" }
            - { name: TAMIZ_THREADS, value: "1", valueFrom: null }
          resources:
            requests: { cpu: "4", memory: 12Gi }
            limits: { memory: 12Gi, nvidia.com/gpu: 1 }
