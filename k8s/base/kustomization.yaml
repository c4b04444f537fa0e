# One key manager, alone in its namespace. An overlay names that, and adds the configuration.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - service-account.yaml
  - stateful-set.yaml
  - services.yaml
  - network-policy.yaml
labels:
  - pairs: {app.kubernetes.io/name: latte-pkg}
