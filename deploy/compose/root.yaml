version: 1
listen: 0.0.0.0:7443
metrics_listen: 0.0.0.0:9464
policy_file: policy.yaml
tls: {ca_file: ca.pem, certificate_file: cert.pem, key_file: key.pem}
custody: {key_file: sealing.key}
store: {sqlite: store.db}
