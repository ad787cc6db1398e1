# The kubelet's gRPC probes cannot do TLS. The metrics port gives the same answers over HTTP.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      containers:
        - name: bookside
          startupProbe:
            grpc: null
            httpGet: {path: /healthz, port: metrics}
          livenessProbe:
            grpc: null
            httpGet: {path: /healthz, port: metrics}
          readinessProbe:
            grpc: null
            httpGet: {path: /readyz, port: metrics}
