version: 1
department: eng
realm_file: realm.pem
listen: 0.0.0.0:7443
metrics_listen: 0.0.0.0:9464
policy_file: policy.yaml
tls: {ca_file: ca.pem, certificate_file: cert.pem, key_file: key.pem}
custody: {key_file: sealing.key}
store:
  # Only this server shares a network with the database. Anywhere else, leave TLS required.
  postgres: user=latte sslmode=prefer
