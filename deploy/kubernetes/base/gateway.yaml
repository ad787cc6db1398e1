# A StatefulSet, so that each replica's outbox outlives its pod.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: gateway
spec:
  serviceName: gateway
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gateway}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: gateway}
      containers:
        - name: bookside
          image: bookside
          args: [run, gateway, --host, 0.0.0.0, --port, "8000", --metrics-port, "9100"]
          ports:
            - {name: http, containerPort: 8000}
            - {name: metrics, containerPort: 9100}
          env:
            - {name: BOOKSIDE_RETRIEVER_ADDR, value: "retriever:50052"}
            - {name: BOOKSIDE_ANSWERER_ADDR, value: "answerer:50053"}
            - {name: BOOKSIDE_LOGGER_ADDR, value: "logger:50054"}
            - name: BOOKSIDE_VALKEY_URL
              valueFrom:
                secretKeyRef: {name: bookside, key: BOOKSIDE_VALKEY_URL, optional: true}
            - name: BOOKSIDE_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: bookside, key: BOOKSIDE_ADMIN_TOKEN, optional: true}
            - name: BOOKSIDE_ACCESS_CODE
              valueFrom:
                secretKeyRef: {name: bookside, key: BOOKSIDE_ACCESS_CODE, optional: true}
            - name: BOOKSIDE_INGEST_TOKEN
              valueFrom:
                secretKeyRef: {name: bookside, key: BOOKSIDE_INGEST_TOKEN, optional: true}
            - name: AWS_ACCESS_KEY_ID
              valueFrom:
                secretKeyRef: {name: bookside, key: AWS_ACCESS_KEY_ID, optional: true}
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom:
                secretKeyRef: {name: bookside, key: AWS_SECRET_ACCESS_KEY, optional: true}
          resources:
            requests: {cpu: 250m, memory: 192Mi}
            # All but 512Mi is for reading uploads.
            limits: {memory: 4Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
          volumeMounts:
            - {name: outbox, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: outbox
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: {app.kubernetes.io/name: gateway}
  ports:
    - {name: http, port: 8000}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gateway
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: gateway}
  minReplicas: 2
  maxReplicas: 6
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gateway
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: gateway}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateway
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: gateway}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: http}]
    - ports: [{port: metrics}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
