version: 1
operators: ["spiffe://example.com/latte/operator"]
rules:
  - callers: ["*"]
