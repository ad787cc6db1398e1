# Copy this folder, set the image and the book, and `kubectl apply -k` it. See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: bookside
resources: [../base]

components: []
# components: [../components/replay, ../components/tls]

images:
  - name: bookside
    newName: registry.example.org/bookside
    newTag: 1.2.0

configMapGenerator:
  - name: bookside
    behavior: merge
    literals:
      - BOOK_REPOSITORY=https://git.example.org/you/book.git
      # The site's root within the repository.
      - BOOK_FOLDER=.
      # The ingress controller's addresses. Without them all readers share one address's limit.
      # - BOOKSIDE_TRUSTED_PROXIES=10.244.0.0/16
      # For teachers to upload files. The bucket's keys go in the Secret.
      # - BOOKSIDE_UPLOADS_URL=s3://bucket/bookside
      # - BOOKSIDE_UPLOAD_QUOTA_MB=500
      # - AWS_REGION=eu-west-1
