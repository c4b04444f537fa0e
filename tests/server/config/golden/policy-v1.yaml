version: 1
operators: [spiffe://example.com/operator]
recovery: [legal@example.com]
members: [alice@example.com]
keys_per_minute: 60
rules:
  - callers: ["*@example.com"]
    past_epochs: 52
  - callers: [alice@example.com]
    names: [sales@example.com]
    future_epochs: 4
    keys_per_minute: 600
