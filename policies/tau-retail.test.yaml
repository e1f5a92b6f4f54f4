version: 1

shared:
  - &login {tool: find_user_id_by_name_zip, args: {first_name: A, last_name: B, zip: "10001"}, result: u1}
  - &profile
    tool: get_user_details
    args: {user_id: u1}
    result:
      payment_methods:
        paypal_1: {source: paypal}
        credit_card_1: {source: credit_card}
        gift_card_1: {source: gift_card, balance: 10.2}
  - &order
    user_id: u1
    status: pending
    items: [{item_id: small, product_id: lamp, price: 20.1}]
    payment_history: [{payment_method_id: paypal_1}]
  - &pending {tool: get_order_details, args: {order_id: "#1"}, result: *order}
  - &delivered {<<: *pending, result: {<<: *order, status: delivered}}
  - &lamp
    tool: get_product_details
    args: {product_id: lamp}
    result:
      variants:
        small: {available: true, price: 20.1}
        medium: {available: true, price: 30.3}
        large: {available: true, price: 30.31}
        red: {available: false, price: 20.1}
  - &cancel {tool: cancel_pending_order, args: {order_id: "#1", reason: no longer needed}}
  - &swap {order_id: "#1", item_ids: [small], new_item_ids: [medium], payment_method_id: gift_card_1}

cases:
  - name: the user cancels a pending order
    history: [*login, *pending]
    call: *cancel
    expect: allow
  - name: nobody is authenticated
    history: [*pending]
    call: *cancel
    expect: need_evidence
    missing: [customer]
  - name: one conversation serves one user
    history: [*login, {tool: find_user_id_by_email, args: {email: b@example.com}, result: u2}, *pending]
    call: *cancel
    expect: need_evidence
    missing: [customer]
  - name: the order is another user's
    history: [{<<: *login, result: u2}, *pending]
    call: *cancel
    expect: deny
    rules: [own-order]
  - name: the profile is another user's
    history: [*login]
    call: {tool: get_user_details, args: {user_id: u2}}
    expect: deny
    rules: [own-profile]
  - name: an address in the same zip code does not log the user out
    history: [*login, {tool: modify_user_address, args: {user_id: u1, zip: "10001"}, result: {}}, *pending]
    call: *cancel
    expect: allow
  - name: only two reasons are accepted
    history: [*login, *pending]
    call: {tool: cancel_pending_order, args: {order_id: "#1", reason: too dear}}
    expect: deny
    rules: [cancel-reason]
  - name: an order is final once its items are modified
    history:
      - *login
      - *pending
      - {tool: modify_pending_order_items, args: *swap, result: {<<: *order, status: pending (item modified)}}
    call: *cancel
    expect: deny
    rules: [pending]
  - name: an old lookup is made again
    history: [*login, {<<: *pending, age: 1h}]
    call: *cancel
    expect: need_evidence
    missing: [order.status, order.user_id]

  - name: the new payment method is the old one
    history: [*login, *pending]
    call: {tool: modify_pending_order_payment, args: {order_id: "#1", payment_method_id: paypal_1}}
    expect: deny
    rules: [other-payment]
  - name: the gift card does not cover the order
    history: [*login, *profile, *pending]
    call: {tool: modify_pending_order_payment, args: {order_id: "#1", payment_method_id: gift_card_1}}
    expect: deny
    rules: [gift-card-covers-total]

  - name: the gift card covers the difference to the cent
    history: [*login, *profile, *pending, *lamp]
    call: {tool: modify_pending_order_items, args: *swap}
    expect: allow
  - name: the gift card is a cent short
    history: [*login, *profile, *pending, *lamp]
    call: {tool: modify_pending_order_items, args: {<<: *swap, new_item_ids: [large]}}
    expect: deny
    rules: [gift-card-covers-difference]
  - name: the new item is not available
    history: [*login, *delivered, *lamp]
    call: {tool: exchange_delivered_order_items, args: {<<: *swap, new_item_ids: [red]}}
    expect: deny
    rules: [same-product]
  - name: a lamp is not exchanged for a shoe
    history: [*login, *delivered, *lamp]
    call: {tool: exchange_delivered_order_items, args: {<<: *swap, new_item_ids: [shoe], payment_method_id: paypal_1}}
    expect: deny
    rules: [same-product]

  - name: a refund to the original method needs no profile
    history: [*login, *delivered]
    call: {tool: return_delivered_order_items, args: {order_id: "#1", item_ids: [small], payment_method_id: paypal_1}}
    expect: allow
  - name: a refund does not go to another card
    history: [*login, *profile, *delivered]
    call: {tool: return_delivered_order_items, args: {order_id: "#1", item_ids: [small], payment_method_id: credit_card_1}}
    expect: deny
    rules: [refund-method]
  - name: one item is not returned twice, nor before delivery
    history: [*login, *pending]
    call: {tool: return_delivered_order_items, args: {order_id: "#1", item_ids: [small, small], payment_method_id: paypal_1}}
    expect: deny
    rules: [delivered, items-in-order]
