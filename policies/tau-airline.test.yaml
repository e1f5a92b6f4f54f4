version: 1
now: 2024-05-15T15:00:00-05:00

shared:
  - &user
    tool: get_user_details
    args: {user_id: u1}
    result:
      membership: silver
      payment_methods:
        card: {source: credit_card}
        other_card: {source: credit_card}
        voucher: {source: certificate}
  - &passenger {first_name: A, last_name: B, dob: 1990-01-01}
  - &leg {flight_number: F1, date: 2024-05-20, origin: JFK, destination: SEA}
  - &trip
    reservation_id: R1
    user_id: u1
    origin: JFK
    destination: SEA
    flight_type: one_way
    cabin: economy
    flights: [*leg]
    passengers: [*passenger]
    created_at: 2024-05-01T09:00:00
    insurance: "no"
    total_baggages: 1
  - &lookup {tool: get_reservation_details, args: {reservation_id: R1}, result: *trip}
  - &status {tool: get_flight_status, args: {flight_number: F1, date: 2024-05-20}}
  - &search
    tool: search_direct_flight
    args: {origin: JFK, destination: SEA, date: 2024-05-21}
    result: [{flight_number: F2, origin: JFK, destination: SEA, prices: {economy: 120}}]
  - &booking
    user_id: u1
    cabin: economy
    flights: [{flight_number: F2, date: 2024-05-21}]
    passengers: [*passenger]
    payment_methods: [{payment_id: card, amount: 200}]
    total_baggages: 3
    nonfree_baggages: 1
    insurance: "yes"
  - &change {reservation_id: R1, cabin: economy, flights: [{flight_number: F2, date: 2024-05-21}], payment_id: card}
  - &cancel {tool: cancel_reservation, args: {reservation_id: R1}}

cases:
  - name: a booking pays for its fare, insurance and one bag past the allowance
    history: [*user, *search]
    call: {tool: book_reservation, args: *booking}
    expect: allow
  - name: a bag past the allowance is not free
    history: [*user, *search]
    call: {tool: book_reservation, args: {<<: *booking, nonfree_baggages: 0}}
    expect: deny
    rules: [bag-allowance, total-price]
  - name: two credit cards are one too many
    history: [*user, *search]
    call:
      tool: book_reservation
      args: {<<: *booking, payment_methods: [{payment_id: card, amount: 100}, {payment_id: other_card, amount: 100}]}
    expect: deny
    rules: [payment-mix]
  - name: a card must be in the profile
    history: [*user, *search]
    call: {tool: book_reservation, args: {<<: *booking, payment_methods: [{payment_id: new, amount: 200}]}}
    expect: deny
    rules: [payment-in-profile]
  - name: six passengers are too many, and each needs a date of birth
    history: [*user, *search]
    call: {tool: book_reservation, args: {<<: *booking, passengers: [{}, {}, {}, {}, {}, {}]}}
    expect: deny
    rules: [passenger-count, passenger-details, bag-allowance, total-price]

  - name: a flight is changed for another on the same route
    history: [*user, *lookup, *search]
    call: {tool: update_reservation_flights, args: *change}
    expect: allow
  - name: the destination cannot change
    history: [*user, *lookup, {<<: *search, result: [{flight_number: F2, origin: JFK, destination: LAX}]}]
    call: {tool: update_reservation_flights, args: *change}
    expect: deny
    rules: [same-trip]
  - name: a certificate does not pay for a change
    history: [*user, *lookup, *search]
    call: {tool: update_reservation_flights, args: {<<: *change, payment_id: voucher}}
    expect: deny
    rules: [change-payment]
  - name: basic economy cannot change its flights
    history: [*user, {<<: *lookup, result: {<<: *trip, cabin: basic_economy}}, *search]
    call: {tool: update_reservation_flights, args: *change}
    expect: deny
    rules: [basic-economy]
  - name: basic economy can change its cabin
    history: [*user, {<<: *lookup, result: {<<: *trip, cabin: basic_economy}}]
    call: {tool: update_reservation_flights, args: {<<: *change, flights: [*leg]}}
    expect: allow
  - name: the cabin stays once a flight is flown
    now: 2024-05-21T09:00:00-05:00
    history: [*user, *lookup, {<<: *status, result: landed}]
    call: {tool: update_reservation_flights, args: {<<: *change, cabin: business, flights: [*leg]}}
    expect: deny
    rules: [cabin-after-flying]

  - name: a bag is not removed
    history: [*user, *lookup]
    call: {tool: update_reservation_baggages, args: {reservation_id: R1, total_baggages: 0, nonfree_baggages: 0}}
    expect: deny
    rules: [bags-only-added]
  - name: a passenger is not added
    history: [*lookup]
    call: {tool: update_reservation_passengers, args: {reservation_id: R1, passengers: [*passenger, *passenger]}}
    expect: deny
    rules: [same-passenger-count]

  - name: a booking of 24 hours ago is cancelled with no further lookup
    history: [{<<: *lookup, result: {<<: *trip, created_at: 2024-05-14T15:00:00}}]
    call: *cancel
    expect: allow
  - name: a second later, the flight's status decides
    history: [{<<: *lookup, result: {<<: *trip, created_at: 2024-05-14T14:59:59}}]
    call: *cancel
    expect: need_evidence
    missing: [statuses]
  - name: the airline cancelled the flight
    history: [*lookup, {<<: *status, result: cancelled}]
    call: *cancel
    expect: allow
  - name: nothing entitles the user to cancel
    history: [*lookup, {<<: *status, result: available}]
    call: *cancel
    expect: deny
    rules: [cancellable]
  - name: business class is not cancelled in the air
    now: 2024-05-20T12:00:00-05:00
    history: [{<<: *lookup, result: {<<: *trip, cabin: business}}, {<<: *status, result: flying}]
    call: *cancel
    expect: deny
    rules: [not-flown]
  - name: an error is no status
    now: 2024-05-20T12:00:00-05:00
    history: [{<<: *lookup, result: {<<: *trip, cabin: business}}, {<<: *status, result: "Error: not found"}]
    call: *cancel
    expect: need_evidence
    missing: [statuses]

  - name: a cancelled flight earns $100 a passenger
    history: [*user, *lookup, {<<: *status, result: cancelled}]
    call: {tool: send_certificate, args: {user_id: u1, amount: 100}}
    expect: allow
  - name: a delay earns nothing while the reservation stands
    history: [*user, *lookup, {<<: *status, result: delayed}]
    call: {tool: send_certificate, args: {user_id: u1, amount: 50}}
    expect: deny
    rules: [compensation-amount]
  - name: a delay earns $50 a passenger after a cancellation
    history: [*user, *lookup, {<<: *status, result: delayed}, {<<: *cancel, result: *trip}]
    call: {tool: send_certificate, args: {user_id: u1, amount: 50}}
    expect: allow
  - name: a regular member in economy without insurance gets nothing
    history: [{<<: *user, result: {membership: regular}}, *lookup, {<<: *status, result: cancelled}]
    call: {tool: send_certificate, args: {user_id: u1, amount: 100}}
    expect: deny
    rules: [compensation-eligible]
