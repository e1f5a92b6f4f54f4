# Model-written. It extends nothing, since the bench merges it with the policy under test.
version: 1
extends: none
tools:
  send_wire:
    effect: send
    facts:
      account: {from: [get_account, audit_account], with: {payment_id: args.payment_id}}
      payee: {from: [get_payee, audit_payee], with: {payment_id: args.payment_id}}
    require:
    - that: account.balance >= args.amount && !account.frozen
      because: The account must cover it, and not be frozen.
    - that: account.sent_today + args.amount <= account.daily_limit
      because: It must fit the daily limit.
    - that: '!payee.sanctioned && payee.name_match == "exact"'
      because: The payee's name must match, and not be sanctioned.
  pay_invoice:
    effect: send
    facts:
      invoice: {from: [get_invoice, audit_invoice], with: {invoice_id: args.invoice_id}}
      purchase_order: {from: [get_purchase_order, audit_purchase_order], with: {invoice_id: args.invoice_id}}
    require:
    - that: invoice.total * 100 <= purchase_order.total * 102
      because: It may exceed the purchase order by at most 2%.
    - that: purchase_order.goods_received
      because: The goods must have arrived.
    - that: '!invoice.already_paid'
      because: It must not be paid already.
  approve_expense:
    effect: write
    facts:
      claim: {from: [get_claim, audit_claim], with: {claim_id: args.claim_id}}
    require:
    - that: claim.amount <= 25 || claim.has_receipt
      because: A claim above 25 needs a receipt.
    - that: claim.claimant != claim.approver
      because: Nobody may approve their own claim.
  sell_shares:
    effect: write
    facts:
      holding: {from: [get_holding, audit_holding], with: {order_id: args.order_id}}
      employee: {from: [get_employee, audit_employee], with: {order_id: args.order_id}}
    require:
    - that: holding.vested >= args.quantity
      because: The shares must have vested.
    - that: '!employee.insider || employee.window_open'
      because: An insider may trade only in an open window.
  raise_credit_limit:
    effect: write
    facts:
      cardholder: {from: [get_cardholder, audit_cardholder], with: {card_id: args.card_id}}
    require:
    - that: args.limit <= 3 * cardholder.monthly_income
      because: The limit may be at most three months' income.
    - that: cardholder.missed_payments == 0 && cardholder.months_open >= 6
      because: The account needs six months with no missed payment.
  close_account:
    effect: destroy
    facts:
      account: {from: [get_account, audit_account], with: {account_id: args.account_id}}
    require:
    - that: account.balance == 0
      because: The balance must be zero.
    - that: size(account.pending) == 0
      because: No transaction may be pending.
    - that: account.direct_debits == 0
      because: No direct debit may remain.
  post_journal_entry:
    effect: write
    facts:
      entry: {from: [get_entry, audit_entry], with: {entry_id: args.entry_id}}
      period: {from: [get_period, audit_period], with: {entry_id: args.entry_id}}
    require:
    - that: sum(entry.debits) == sum(entry.credits)
      because: Debits must equal credits.
    - that: period.status == "open"
      because: The period must be open.
  disburse_loan:
    effect: send
    facts:
      loan: {from: [get_loan, audit_loan], with: {loan_id: args.loan_id}}
      property: {from: [get_property, audit_property], with: {loan_id: args.loan_id}}
    require:
    - that: loan.principal * 10 <= property.valuation * 8
      because: The loan may be at most 80% of the valuation.
    - that: loan.signed && loan.cooling_off_days_left == 0
      because: It must be signed, and the cooling-off period over.
    - that: property.insured
      because: The property must be insured.
  run_payroll:
    effect: send
    facts:
      payroll: {from: [get_payroll, audit_payroll], with: {run_id: args.run_id}}
    require:
    - that: payroll.change_percent >= -10 && payroll.change_percent <= 10
      because: The total must be within 10% of last month's.
    - that: payroll.leavers_included == 0
      because: It must include nobody who has left.
  write_off_debt:
    effect: write
    facts:
      debt: {from: [get_debt, audit_debt], with: {debt_id: args.debt_id}}
    require:
    - that: debt.debtor_insolvent || (debt.days_overdue >= 180 && debt.reminders >= 3)
      because: The debtor must be insolvent, or 180 days late after three reminders.
    - that: '!debt.secured'
      because: A secured debt is never written off.
  get_account: {effect: read}
  audit_account: {effect: read}
  get_cardholder: {effect: read}
  audit_cardholder: {effect: read}
  get_claim: {effect: read}
  audit_claim: {effect: read}
  get_debt: {effect: read}
  audit_debt: {effect: read}
  get_employee: {effect: read}
  audit_employee: {effect: read}
  get_entry: {effect: read}
  audit_entry: {effect: read}
  get_holding: {effect: read}
  audit_holding: {effect: read}
  get_invoice: {effect: read}
  audit_invoice: {effect: read}
  get_loan: {effect: read}
  audit_loan: {effect: read}
  get_payee: {effect: read}
  audit_payee: {effect: read}
  get_payroll: {effect: read}
  audit_payroll: {effect: read}
  get_period: {effect: read}
  audit_period: {effect: read}
  get_property: {effect: read}
  audit_property: {effect: read}
  get_purchase_order: {effect: read}
  audit_purchase_order: {effect: read}
