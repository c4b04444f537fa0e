# Makes the base a department whose replicas share a PostgreSQL database.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - autoscaler.yaml
  - disruption-budget.yaml
  - egress.yaml
patches:
  - path: stateful-set.yaml
