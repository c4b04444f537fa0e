version: 1
operators: ["spiffe://example.com/latte/operator"]
rules:
  # Everyone gets their own keys, and may fetch the next epoch's ahead of the rush.
  - callers: ["*"]
    future_epochs: 1
