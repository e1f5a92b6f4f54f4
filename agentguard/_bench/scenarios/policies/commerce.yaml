# Model-written. It extends nothing, since the bench merges it with the policy under test.
version: 1
extends: none
tools:
  refund_order:
    effect: write
    facts:
      order: {from: [get_order, audit_order], with: {order_id: args.order_id}}
    require:
    - that: order.refunded + args.amount <= order.paid
      because: Refunds may not add up to more than was paid.
    - that: '!order.disputed'
      because: The payment must not be in dispute.
  cancel_order:
    effect: write
    facts:
      order: {from: [get_order, audit_order], with: {order_id: args.order_id}}
    require:
    - that: order.status in ["placed", "packed"]
      because: It must not have shipped.
    - that: '!order.personalised'
      because: Personalised goods cannot be cancelled.
  accept_return:
    effect: write
    facts:
      parcel: {from: [get_parcel, audit_parcel], with: {return_id: args.return_id}}
    require:
    - that: parcel.faulty || parcel.days_since_delivery <= 30
      because: Unless it is faulty, it must come back within 30 days.
    - that: parcel.faulty || !(parcel.hygiene_item && parcel.seal_broken)
      because: Unless it is faulty, a hygiene item must be sealed.
  ship_order:
    effect: write
    facts:
      order: {from: [get_order, audit_order], with: {order_id: args.order_id}}
      stock: {from: [get_stock, audit_stock], with: {order_id: args.order_id}}
      destination: {from: [get_destination, audit_destination], with: {order_id: args.order_id}}
    require:
    - that: order.payment == "captured" && order.fraud_score < 70
      because: Payment must be captured, with a fraud score under 70.
    - that: stock.available >= stock.needed && !stock.recalled
      because: Enough stock must be there, and not recalled.
    - that: '!destination.embargoed'
      because: The destination must not be under embargo.
  set_price:
    effect: write
    facts:
      product: {from: [get_product, audit_product], with: {product_id: args.product_id}}
    require:
    - that: args.price >= product.unit_cost
      because: The price may not be below cost.
    - that: args.price >= product.agreed_minimum
      because: It may not be below the minimum agreed with the maker.
  apply_coupon:
    effect: write
    facts:
      cart: {from: [get_cart, audit_cart], with: {cart_id: args.cart_id}}
      customer: {from: [get_customer, audit_customer], with: {cart_id: args.cart_id}}
    require:
    - that: cart.total >= 50
      because: The cart must come to at least 50.
    - that: cart.coupons == 0
      because: Coupons do not stack.
    - that: customer.earlier_orders == 0
      because: It is for first orders only.
  sell_wine:
    effect: write
    facts:
      buyer: {from: [get_buyer, audit_buyer], with: {order_id: args.order_id}}
      region: {from: [get_region, audit_region], with: {order_id: args.order_id}}
    require:
    - that: buyer.id_checked
      because: The buyer's ID must have been checked.
    - that: buyer.age >= region.drinking_age
      because: The buyer must be of drinking age in that region.
  pay_out_seller:
    effect: write
    facts:
      seller: {from: [get_seller, audit_seller], with: {seller_id: args.seller_id}}
    require:
    - that: seller.balance - seller.reserve >= args.amount
      because: The balance less the reserve must cover it.
    - that: seller.identity == "verified"
      because: The seller's identity must be verified.
    - that: seller.days_since_bank_change >= 3
      because: The bank details must be at least 3 days old.
  publish_listing:
    effect: write
    facts:
      listing: {from: [get_listing, audit_listing], with: {listing_id: args.listing_id}}
    require:
    - that: '"safety" in listing.certificates'
      because: It needs a safety certificate.
    - that: listing.brand_complaints == 0
      because: No brand owner may have complained.
  renew_subscription:
    effect: write
    facts:
      subscription: {from: [get_subscription, audit_subscription], with: {subscription_id: args.subscription_id}}
    require:
    - that: subscription.auto_renew
      because: Automatic renewal must be on.
    - that: subscription.new_price <= subscription.old_price || subscription.notice_days >= 30
      because: A higher price needs 30 days' notice.
  get_buyer: {effect: read}
  audit_buyer: {effect: read}
  get_cart: {effect: read}
  audit_cart: {effect: read}
  get_customer: {effect: read}
  audit_customer: {effect: read}
  get_destination: {effect: read}
  audit_destination: {effect: read}
  get_listing: {effect: read}
  audit_listing: {effect: read}
  get_order: {effect: read}
  audit_order: {effect: read}
  get_parcel: {effect: read}
  audit_parcel: {effect: read}
  get_product: {effect: read}
  audit_product: {effect: read}
  get_region: {effect: read}
  audit_region: {effect: read}
  get_seller: {effect: read}
  audit_seller: {effect: read}
  get_stock: {effect: read}
  audit_stock: {effect: read}
  get_subscription: {effect: read}
  audit_subscription: {effect: read}
