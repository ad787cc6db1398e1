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
    literals:
      - BOOKSIDE_LOG_LEVEL=info
      # Without a bucket, each gateway would keep some of a book's files.
      - BOOKSIDE_UPLOAD_QUOTA_MB=0
      # Two readings at once must fit in a gateway's limit.
      - BOOKSIDE_UPLOAD_MEMORY_MB=800

patches:
  - path: every-pod.yaml
    target: {kind: Deployment|StatefulSet|Job}
  - path: every-service.yaml
    target: {kind: Deployment|StatefulSet}
