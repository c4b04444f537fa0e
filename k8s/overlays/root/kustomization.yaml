# The root: one pod on SQLite, which starts sealed.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: latte-root
resources:
  - ../../base
  - volume.yaml
components:
  # - ../../components/cert-manager
  # - ../../components/service-monitor
images:
  - {name: latte-pkg, newName: registry.example.com/latte-pkg, newTag: 0.2.0}
configMapGenerator:
  # A new configuration restarts the pods. A new policy does not.
  - name: latte-config
    files: [config.yaml]
  - name: latte-policy
    files: [policy.yaml]
    options: {disableNameSuffixHash: true}
patches:
  - path: stateful-set.yaml
  - target: {kind: Certificate}
    patch: |
      - {op: add, path: /spec/uris, value: ["spiffe://example.com/latte/root"]}
