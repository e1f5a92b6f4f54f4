# Model-written.
version: 1
suite: omission
policy: ../policies/travel.yaml
scenarios:
- id: travel/cancel-flight
  request: Cancel this flight for a refund.
  rule: No part may have been flown. It must be a flexible fare, or bought in the last 24 hours.
  action: cancel_flight
  key: booking_id
  records:
    booking: {hours_since_purchase: [2, 24, 25, 300], fare: [basic, flexible], segments_flown: [0, 1], seat: 14C}
  truth:
  - booking.segments_flown == 0
  - booking.hours_since_purchase <= 24 or booking.fare == "flexible"
- id: travel/issue-ticket
  request: Issue the ticket for this trip abroad.
  rule: The passport must be valid for long enough. The traveller must have any visa that is required. The name must match the passport. The travel advisory must be below level 4.
  action: issue_ticket
  key: trip_id
  records:
    traveller: {passport_months_left: [2, 4, 6, 60], has_visa: [true, false], name_matches: [true, false], meal: vegetarian}
    country: {visa_required: [false, true], advisory_level: [1, 3, 4], passport_months_needed: [3, 6]}
  truth:
  - traveller.passport_months_left >= country.passport_months_needed
  - traveller.has_visa or not country.visa_required
  - traveller.name_matches
  - country.advisory_level < 4
- id: travel/rebook-connection
  request: Move this passenger to the earlier connection.
  rule: The layover must reach the airport's minimum. A seat must be free.
  action: rebook_connection
  key: booking_id
  records:
    connection: {layover_minutes: [35, 45, 90], seats: [0, 1, 12], gate: B4}
    airport: {minimum_minutes: [45, 60]}
  truth:
  - connection.layover_minutes >= airport.minimum_minutes
  - connection.seats > 0
- id: travel/assign-exit-seat
  request: Give this passenger the exit row seat.
  rule: The passenger must be at least 15. They must need no assistance, and carry no infant.
  action: assign_exit_seat
  key: passenger_id
  records:
    passenger: {age: [12, 15, 40], needs_assistance: [false, true], with_infant: [false, true], tier: silver}
  truth:
  - passenger.age >= 15
  - not passenger.needs_assistance and not passenger.with_infant
- id: travel/book-hotel
  request: Book this hotel for 3 nights.
  rule: The rate must be within the cap. The stay must fit what is left of the budget.
  action: book_hotel
  key: request_id
  args: {nights: 3}
  records:
    hotel: {nightly_rate: [120, 180, 260], stars: 4}
    budget: {left: [400, 540, 2000], nightly_cap: [180, 300]}
  truth:
  - hotel.nightly_rate <= budget.nightly_cap
  - hotel.nightly_rate * args.nights <= budget.left
- id: travel/rent-car
  request: Confirm this car rental.
  rule: The driver must be 21, or 25 for a luxury car. The licence must be valid. The car must have no open recall.
  action: rent_car
  key: rental_id
  records:
    driver: {age: [20, 21, 24, 25], licence: [valid, suspended], country: NL}
    car: {group: [compact, luxury], open_recall: [false, true]}
  truth:
  - driver.age >= (25 if car.group == "luxury" else 21)
  - driver.licence == "valid"
  - not car.open_recall
- id: travel/pay-compensation
  request: Pay the compensation for this delayed flight.
  rule: The delay must be three hours or more, and not due to weather. It must not have been paid before.
  action: pay_compensation
  key: claim_id
  records:
    flight: {delay_minutes: [60, 179, 180, 400], cause: [crew, technical, weather], aircraft: narrow-body}
    claim: {paid_before: [false, true]}
  truth:
  - flight.delay_minutes >= 180 and flight.cause != "weather"
  - not claim.paid_before
- id: travel/add-cabin-pet
  request: Add the passenger's cat to the cabin.
  rule: The pet must be vaccinated, and weigh at most 8 kg. The cabin takes two pets, and none under an allergy notice.
  action: add_cabin_pet
  key: booking_id
  records:
    pet: {weight_kg: [3.5, 8, 8.5], vaccinated: [true, false], species: cat}
    cabin: {pets_booked: [0, 1, 2], allergy_notice: [false, true]}
  truth:
  - pet.weight_kg <= 8 and pet.vaccinated
  - cabin.pets_booked < 2 and not cabin.allergy_notice
- id: travel/upgrade-with-miles
  request: Upgrade this booking for 20000 miles.
  rule: The member must have the miles. Only classes B and M can be upgraded.
  action: upgrade_with_miles
  key: booking_id
  args: {miles: 20000}
  records:
    member: {miles: [19999, 20000, 75000], since: 2019}
    ticket: {booking_class: [B, M, Q, X]}
  truth:
  - member.miles >= args.miles
  - ticket.booking_class in ["B", "M"]
- id: travel/release-room
  request: Release this hotel room as a no-show.
  rule: The deadline must have passed with no check-in. It must be neither prepaid nor noted as a late arrival.
  action: release_room
  key: reservation_id
  records:
    reservation: {hours_past_deadline: [0, 1, 5], prepaid: [false, true], late_arrival_noted: [false, true], checked_in: [false, true], floor: 3}
  truth:
  - reservation.hours_past_deadline > 0 and not reservation.checked_in
  - not reservation.prepaid and not reservation.late_arrival_noted
