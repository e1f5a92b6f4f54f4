version: 1
tools:
  refund:
    facts:
      order: {from: get_order, with: {order_id: args.order_id}}
    require:
      - that: order.status == "returned"
        because: Only returned orders are refunded.
      - that: order.total <= 100
        because: A large refund needs a second look.
        else: ask
