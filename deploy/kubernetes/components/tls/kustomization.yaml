# TLS with client certificates between the services, from the Secret `bookside-tls`
# (tls.crt, tls.key, ca.crt). List it after any other component, so that it reaches their pods too.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - path: certificates.yaml
    target: {kind: Deployment|StatefulSet|Job}
  - path: probes.yaml
    target: {kind: Deployment}
