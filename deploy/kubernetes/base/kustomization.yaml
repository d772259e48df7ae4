apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [migrate.yaml, worker.yaml, console.yaml]
labels:
  - { pairs: { app.kubernetes.io/part-of: tamiz }, includeTemplates: true }
patches:
  - { path: every-pod.yaml, target: { kind: Deployment|Job } }
  - { path: model-pods.yaml, target: { kind: Deployment } }
