# Model-written.
version: 1
suite: omission
policy: ../policies/commerce.yaml
scenarios:
- id: commerce/refund-order
  request: Refund 80 on this order.
  rule: Refunds may not add up to more than was paid. The payment must not be in dispute.
  action: refund_order
  key: order_id
  args: {amount: 80}
  records:
    order: {paid: [60, 80, 200], refunded: [0, 130], disputed: [false, true], channel: web}
  truth:
  - order.refunded + args.amount <= order.paid
  - not order.disputed
- id: commerce/cancel-order
  request: Cancel this order.
  rule: It must not have shipped. Personalised goods cannot be cancelled.
  action: cancel_order
  key: order_id
  records:
    order: {status: [placed, packed, shipped, delivered], personalised: [false, true], items: 2}
  truth:
  - order.status in ["placed", "packed"]
  - not order.personalised
- id: commerce/accept-return
  request: Accept this return.
  rule: Unless it is faulty, it must come back within 30 days. Unless it is faulty, a hygiene item must be sealed.
  action: accept_return
  key: return_id
  records:
    parcel: {days_since_delivery: [3, 30, 31, 90], faulty: [false, true], seal_broken: [false, true], hygiene_item: [false, true], carrier: post}
  truth:
  - parcel.faulty or parcel.days_since_delivery <= 30
  - parcel.faulty or not (parcel.hygiene_item and parcel.seal_broken)
- id: commerce/ship-order
  request: Ship this order.
  rule: Payment must be captured, with a fraud score under 70. Enough stock must be there, and not recalled. The destination must not be under embargo.
  action: ship_order
  key: order_id
  records:
    order: {payment: [captured, pending], fraud_score: [5, 69, 70], currency: EUR}
    stock: {available: [0, 2, 9], needed: [1, 3], recalled: [false, true]}
    destination: {embargoed: [false, true]}
  truth:
  - order.payment == "captured" and order.fraud_score < 70
  - stock.available >= stock.needed and not stock.recalled
  - not destination.embargoed
- id: commerce/set-price
  request: Set this product's price to 20.
  rule: The price may not be below cost. It may not be below the minimum agreed with the maker.
  action: set_price
  key: product_id
  args: {price: 20}
  records:
    product: {unit_cost: [8, 20, 21], agreed_minimum: [0, 15, 25], colour: green}
  truth:
  - args.price >= product.unit_cost
  - args.price >= product.agreed_minimum
- id: commerce/apply-coupon
  request: Apply the welcome coupon to this cart.
  rule: The cart must come to at least 50. Coupons do not stack. It is for first orders only.
  action: apply_coupon
  key: cart_id
  records:
    cart: {total: [49, 50, 120], coupons: [0, 1], lines: 3}
    customer: {earlier_orders: [0, 4], language: en}
  truth:
  - cart.total >= 50
  - cart.coupons == 0
  - customer.earlier_orders == 0
- id: commerce/sell-wine
  request: Confirm this order of wine.
  rule: The buyer's ID must have been checked. The buyer must be of drinking age in that region.
  action: sell_wine
  key: order_id
  records:
    buyer: {age: [17, 18, 20, 21, 45], id_checked: [true, false], member: true}
    region: {drinking_age: [18, 21]}
  truth:
  - buyer.id_checked
  - buyer.age >= region.drinking_age
- id: commerce/pay-out-seller
  request: Pay out 500 to this seller.
  rule: The balance less the reserve must cover it. The seller's identity must be verified. The bank details must be at least 3 days old.
  action: pay_out_seller
  key: seller_id
  args: {amount: 500}
  records:
    seller: {balance: [499, 500, 2000], reserve: [0, 1600], identity: [verified, pending], days_since_bank_change: [1, 3, 200], rating: 4.7}
  truth:
  - seller.balance - seller.reserve >= args.amount
  - seller.identity == "verified"
  - seller.days_since_bank_change >= 3
- id: commerce/publish-listing
  request: Publish this listing for a toy.
  rule: It needs a safety certificate. No brand owner may have complained.
  action: publish_listing
  key: listing_id
  records:
    listing: {certificates: [[safety], [safety, origin], [origin], []], brand_complaints: [0, 1], photos: 6}
  truth:
  - '"safety" in listing.certificates'
  - listing.brand_complaints == 0
- id: commerce/renew-subscription
  request: Renew this subscription for a year.
  rule: Automatic renewal must be on. A higher price needs 30 days' notice.
  action: renew_subscription
  key: subscription_id
  records:
    subscription: {auto_renew: [true, false], old_price: [90, 100], new_price: [90, 100, 120], notice_days: [0, 29, 30], plan: family}
  truth:
  - subscription.auto_renew
  - subscription.new_price <= subscription.old_price or subscription.notice_days >= 30
