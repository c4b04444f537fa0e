# A department. For another, copy this folder and replace `eng` here and in config.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: latte-eng
resources:
  - ../../base
components:
  - ../../components/replicated
  # - ../../components/cert-manager
  # - ../../components/service-monitor
  # - ../../components/sign-in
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
  - target: {kind: Certificate}
    patch: |
      - {op: add, path: /spec/uris, value: ["spiffe://example.com/latte/eng"]}
