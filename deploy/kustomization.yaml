# kubectl apply -k deploy: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tamiz
resources: [kubernetes/base]

# components:
#   - kubernetes/gpu
#   - kubernetes/monitoring
#   - kubernetes/autoscaling

# Where you pushed the images that you built.
images:
  - { name: tamiz, newName: registry.example.com/tamiz, newTag: 0.1.0 }
  - { name: tamiz-cuda, newName: registry.example.com/tamiz-cuda, newTag: 0.1.0 }

# Its name ends in a hash, so a change to the file replaces the pods.
configMapGenerator:
  - { name: tamiz-settings, files: [tamiz.toml] }
