apiVersion: apps/v1
kind: Deployment
metadata:
  name: logger
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: logger}
  template:
    metadata:
      labels: {app.kubernetes.io/name: logger}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: logger}
      containers:
        - name: bookside
          image: bookside
          args: [run, logger, --host, 0.0.0.0, --port, "50054", --metrics-port, "9100"]
          ports:
            - {name: grpc, containerPort: 50054}
            - {name: metrics, containerPort: 9100}
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: {name: bookside, key: DATABASE_URL}
          resources:
            requests: {cpu: 250m, memory: 192Mi}
            limits: {memory: 1Gi}
          startupProbe:
            grpc: {port: 50054}
          livenessProbe:
            grpc: {port: 50054}
          readinessProbe:
            grpc: {port: 50054, service: bookside.v1.LoggerService}
---
apiVersion: v1
kind: Service
metadata:
  name: logger
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: logger}
  ports:
    - {name: grpc, port: 50054}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: logger
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: logger}
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: logger
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: logger}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: logger
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: logger}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: grpc}]
      from:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/name, operator: In, values: [gateway, replay]}
    - ports: [{port: metrics}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
