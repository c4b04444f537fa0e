version: 1
department: Eng
listen: 0.0.0.0:7443
metrics_listen: "[::1]:9443"
realm_file: realm.pem
policy_file: policy-v1.yaml
tls:
  ca_file: /etc/ca.pem
  certificate_file: tls/cert.pem
  key_file: tls/key.pem
  crl_files: [a.crl, b.crl]
  allow_classical_key_exchange: true
root:
  offline: true
  refresh_seconds: 11
limits:
  extract_threads: 12
  extract_queue: 13
  connections: 14
  drain_seconds: 15
  stall_seconds: 16
store:
  postgres: host=db dbname=eng
custody:
  shares: {threshold: 3, count: 5}
audit:
  chain: one
  checkpoint_seconds: 17
  timeout_seconds: 18
