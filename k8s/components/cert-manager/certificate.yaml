apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: latte-pkg
spec:
  secretName: latte-tls
  # Some issuers insist on a subject. Latte never reads it.
  commonName: latte-pkg
  duration: 2160h
  # Before the alert LatteExpiresSoon would fire.
  renewBefore: 720h
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  # A department is also the root's client.
  usages: [digital signature, server auth, client auth]
  # Whoever may ask this issuer for a user's address can obtain that user's keys.
  issuerRef: {kind: Issuer, name: latte-ca}
