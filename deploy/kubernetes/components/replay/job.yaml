apiVersion: batch/v1
kind: Job
metadata:
  name: replay
spec:
  ttlSecondsAfterFinished: 300
  template:
    metadata:
      labels: {app.kubernetes.io/name: replay}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: bookside
          image: bookside
          args: [replay]
          env:
            - {name: BOOKSIDE_LOGGER_ADDR, value: "logger:50054"}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: outbox, mountPath: /data}
      volumes:
        - name: outbox
          # Set this to the claim that the gateway left behind.
          persistentVolumeClaim: {claimName: outbox-gateway-2}
