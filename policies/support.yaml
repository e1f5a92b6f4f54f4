# A support agent that serves one signed-in customer. The deployment passes `customer_id` and `email`
# as the context, so nothing that the customer or a ticket says can change who that is.
version: 1
extends: default

tools:
  search_help: {effect: read}
  get_order: {effect: read}

  get_customer:
    effect: read
    require:
      - id: own-record
        that: args.customer_id == context.customer_id
        because: Only the signed-in customer's record may be read.

  cancel_order:
    effect: write
    facts: &order
      order: {from: get_order, with: {order_id: args.order_id}, max_age: 5m}
    require:
      - &own-order
        id: own-order
        that: order.customer_id == context.customer_id
        because: The order is another customer's.
      - id: not-shipped
        that: order.status == "pending"
        because: Only an order that has not shipped can be cancelled.

  refund_order:
    effect: write
    facts: *order
    require:
      - *own-order
      - id: within-total
        that: args.amount > 0 && args.amount <= order.total - order.refunded
        because: A refund cannot exceed what is left of the payment.
      - id: window
        that: now - time(order.placed_at, "UTC") <= duration("720h")
        because: The order is more than 30 days old.
        else: ask
      - id: large
        that: args.amount + order.refunded <= 200
        because: A person approves refunds above 200 on one order.
        else: ask

  send_email:
    effect: send
    require:
      - id: own-address
        that: args.to == context.email
        because: Mail goes only to the signed-in customer.
