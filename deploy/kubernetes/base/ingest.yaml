# Clones the book and sends it to a retriever. The overlay's ConfigMap says where the book is.
apiVersion: batch/v1
kind: Job
metadata:
  name: ingest
spec:
  # Retries cover a retriever or an embedder that is still starting.
  backoffLimit: 6
  # A Job cannot be edited. Once this one is gone, the next `apply` indexes what changed.
  ttlSecondsAfterFinished: 300
  template:
    metadata:
      labels: {app.kubernetes.io/name: ingest}
    spec:
      restartPolicy: Never
      initContainers:
        - name: clone
          image: alpine/git:v2.49.1
          args: [clone, --depth=1, --, $(BOOK_REPOSITORY), /book/clone]
          env:
            - name: BOOK_REPOSITORY
              valueFrom:
                configMapKeyRef: {name: bookside, key: BOOK_REPOSITORY}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: book, mountPath: /book}
      containers:
        - name: bookside
          image: bookside
          args: [ingest, /book/clone/$(BOOK_FOLDER)]
          env:
            - {name: BOOKSIDE_RETRIEVER_ADDR, value: "retriever-sync:50052"}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: book, mountPath: /book, readOnly: true}
      volumes:
        - {name: book, emptyDir: {}}
