# A Job that sends the outbox of a gateway that was scaled away to the logger.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources: [job.yaml]
