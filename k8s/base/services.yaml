# For clients. Whatever exposes it must pass TLS through, as the server checks their certificates.
apiVersion: v1
kind: Service
metadata:
  name: latte-pkg
spec:
  selector: {app.kubernetes.io/name: latte-pkg}
  ports:
    - {name: grpc, port: 7443, targetPort: grpc}
---
# Every pod, ready or not, so that a sealed one can be watched and unsealed.
apiVersion: v1
kind: Service
metadata:
  name: latte-pkg-pods
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: latte-pkg}
  ports:
    - {name: grpc, port: 7443, targetPort: grpc}
    - {name: metrics, port: 9464, targetPort: metrics}
