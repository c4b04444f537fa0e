# Has cert-manager keep the secret latte-tls. The overlay gives the certificate its URI.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - certificate.yaml
