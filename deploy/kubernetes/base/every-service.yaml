# Patched into the five services: the timings of probes and of a rolling restart.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  # Cluster DNS may be cached for 30 s. Callers must learn of a new pod before the next old one goes.
  minReadySeconds: 40
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9100"
    spec:
      # The sleep below, a minute for running answers, and time to drain the outbox.
      terminationGracePeriodSeconds: 90
      containers:
        - name: bookside
          startupProbe: {periodSeconds: 2, timeoutSeconds: 2, failureThreshold: 60}
          livenessProbe: {periodSeconds: 15, timeoutSeconds: 10, failureThreshold: 4}
          readinessProbe: {periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 3}
          # Keep serving until callers and the ingress have seen that the pod is going.
          lifecycle:
            preStop:
              sleep: {seconds: 10}
