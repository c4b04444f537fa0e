# The page and its gateway, which hold no secret. Set the host in ingress.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: latte-web
resources:
  - namespace.yaml
  - service-account.yaml
  - deployment.yaml
  - service.yaml
  - ingress.yaml
  - network-policy.yaml
images:
  - {name: latte-pkg, newName: registry.example.com/latte-pkg, newTag: 0.2.0}
