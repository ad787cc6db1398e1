apiVersion: apps/v1
kind: Deployment
metadata:
  name: retriever
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: retriever}
  template:
    metadata:
      labels: {app.kubernetes.io/name: retriever}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: retriever}
      containers:
        - name: bookside
          image: bookside
          args: [run, retriever, --host, 0.0.0.0, --port, "50052", --metrics-port, "9100"]
          ports:
            - {name: grpc, containerPort: 50052}
            - {name: metrics, containerPort: 9100}
          env:
            - {name: BOOKSIDE_EMBEDDER_ADDR, value: "embedder:50051"}
            - name: QDRANT_URL
              valueFrom:
                secretKeyRef: {name: bookside, key: QDRANT_URL}
            - name: QDRANT_API_KEY
              valueFrom:
                secretKeyRef: {name: bookside, key: QDRANT_API_KEY, optional: true}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          startupProbe:
            grpc: {port: 50052}
          livenessProbe:
            grpc: {port: 50052}
          readinessProbe:
            grpc: {port: 50052, service: bookside.v1.RetrieverService}
---
apiVersion: v1
kind: Service
metadata:
  name: retriever
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: retriever}
  ports:
    - {name: grpc, port: 50052}
---
# For the ingest Job: a retriever is not ready until it has been sent a book.
apiVersion: v1
kind: Service
metadata:
  name: retriever-sync
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: retriever}
  ports:
    - {name: grpc, port: 50052}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: retriever
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: retriever}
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
  name: retriever
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: retriever}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: retriever
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: retriever}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: grpc}]
      from:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/name, operator: In, values: [gateway, answerer, ingest]}
    - ports: [{port: metrics}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
