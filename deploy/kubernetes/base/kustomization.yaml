# The five services. Qdrant, Postgres and Valkey are yours to provide; see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - gateway.yaml
  - embedder.yaml
  - retriever.yaml
  - answerer.yaml
  - logger.yaml
  - ingest.yaml

labels:
  - pairs: {app.kubernetes.io/part-of: bookside}
    includeTemplates: true

# Every pod reads these. A change gives the ConfigMap a new name, and so a rolling restart.
configMapGenerator:
  - name: bookside
    literals: [BOOKSIDE_LOG_LEVEL=info]

patches:
  - path: every-pod.yaml
    target: {kind: Deployment|StatefulSet|Job}
  - path: every-service.yaml
    target: {kind: Deployment|StatefulSet}
