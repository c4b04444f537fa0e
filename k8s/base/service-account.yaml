apiVersion: v1
kind: ServiceAccount
metadata:
  name: latte-pkg
automountServiceAccountToken: false
