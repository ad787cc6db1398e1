apiVersion: apps/v1
kind: Deployment
metadata:
  name: answerer
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: answerer}
  template:
    metadata:
      labels: {app.kubernetes.io/name: answerer}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: answerer}
      containers:
        - name: bookside
          image: bookside
          args: [run, answerer, --host, 0.0.0.0, --port, "50053", --metrics-port, "9100"]
          ports:
            - {name: grpc, containerPort: 50053}
            - {name: metrics, containerPort: 9100}
          env:
            - {name: BOOKSIDE_RETRIEVER_ADDR, value: "retriever:50052"}
            - {name: BOOKSIDE_EMBEDDER_ADDR, value: "embedder:50051"}
            - name: OPENAI_API_KEY
              valueFrom:
                secretKeyRef: {name: bookside, key: OPENAI_API_KEY, optional: true}
          resources:
            requests: {cpu: 250m, memory: 192Mi}
            limits: {memory: 512Mi}
          startupProbe:
            grpc: {port: 50053}
          livenessProbe:
            grpc: {port: 50053}
          readinessProbe:
            grpc: {port: 50053, service: bookside.v1.AnswererService}
---
apiVersion: v1
kind: Service
metadata:
  name: answerer
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: answerer}
  ports:
    - {name: grpc, port: 50053}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: answerer
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: answerer}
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
  name: answerer
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: answerer}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: answerer
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: answerer}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: grpc}]
      from:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/name, operator: In, values: [gateway]}
    - ports: [{port: metrics}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
