apiVersion: apps/v1
kind: Deployment
metadata:
  name: embedder
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: embedder}
  template:
    metadata:
      labels: {app.kubernetes.io/name: embedder}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: embedder}
      containers:
        - name: bookside
          image: bookside
          args: [run, embedder, --host, 0.0.0.0, --port, "50051", --metrics-port, "9100"]
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: metrics, containerPort: 9100}
          env:
            - name: OPENAI_API_KEY
              valueFrom:
                secretKeyRef: {name: bookside, key: OPENAI_API_KEY, optional: true}
            # Not one for each of the node's cores. The second thread uses a core that is idle.
            - {name: BOOKSIDE_EMBEDDER_THREADS, value: "2"}
          resources:
            # A node with two cores has less than two to give.
            requests: {cpu: "1", memory: 384Mi}
            limits: {memory: 1Gi}
          startupProbe:
            grpc: {port: 50051}
          livenessProbe:
            grpc: {port: 50051}
          readinessProbe:
            grpc: {port: 50051, service: bookside.v1.EmbedderService}
---
apiVersion: v1
kind: Service
metadata:
  name: embedder
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: embedder}
  ports:
    - {name: grpc, port: 50051}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: embedder
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: embedder}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: embedder
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: embedder}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: embedder
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: embedder}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: grpc}]
      from:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/name, operator: In, values: [retriever, answerer]}
    - ports: [{port: metrics}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
