# Meets the "restricted" Pod Security Standard.
apiVersion: apps/v1
kind: Deployment
metadata: { name: any }
spec:
  template:
    spec:
      # A service named tamiz-* would otherwise set TAMIZ_* variables, and unknown ones stop Tamiz.
      enableServiceLinks: false
      automountServiceAccountToken: false
      nodeSelector: { kubernetes.io/arch: amd64 }
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: tamiz
          image: tamiz
          envFrom: [{ secretRef: { name: tamiz } }]
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts: [{ name: tmp, mountPath: /tmp }]
      volumes: [{ name: tmp, emptyDir: { sizeLimit: 1Gi } }]
