version: 1
extends: policy.yaml
store: {url: store.db}
limits:
  - {tools: pay, sum: args.amount, max: 100, per: context.user}
