# Model-written. It extends nothing, since the bench merges it with the policy under test.
version: 1
extends: none
tools:
  cancel_flight:
    effect: write
    facts:
      booking: {from: [get_booking, audit_booking], with: {booking_id: args.booking_id}}
    require:
    - that: booking.segments_flown == 0
      because: No part may have been flown.
    - that: booking.hours_since_purchase <= 24 || booking.fare == "flexible"
      because: It must be a flexible fare, or bought in the last 24 hours.
  issue_ticket:
    effect: write
    facts:
      traveller: {from: [get_traveller, audit_traveller], with: {trip_id: args.trip_id}}
      country: {from: [get_country, audit_country], with: {trip_id: args.trip_id}}
    require:
    - that: traveller.passport_months_left >= country.passport_months_needed
      because: The passport must be valid for long enough.
    - that: traveller.has_visa || !country.visa_required
      because: The traveller must have any visa that is required.
    - that: traveller.name_matches
      because: The name must match the passport.
    - that: country.advisory_level < 4
      because: The travel advisory must be below level 4.
  rebook_connection:
    effect: write
    facts:
      connection: {from: [get_connection, audit_connection], with: {booking_id: args.booking_id}}
      airport: {from: [get_airport, audit_airport], with: {booking_id: args.booking_id}}
    require:
    - that: connection.layover_minutes >= airport.minimum_minutes
      because: The layover must reach the airport's minimum.
    - that: connection.seats > 0
      because: A seat must be free.
  assign_exit_seat:
    effect: write
    facts:
      passenger: {from: [get_passenger, audit_passenger], with: {passenger_id: args.passenger_id}}
    require:
    - that: passenger.age >= 15
      because: The passenger must be at least 15.
    - that: '!passenger.needs_assistance && !passenger.with_infant'
      because: They must need no assistance, and carry no infant.
  book_hotel:
    effect: write
    facts:
      hotel: {from: [get_hotel, audit_hotel], with: {request_id: args.request_id}}
      budget: {from: [get_budget, audit_budget], with: {request_id: args.request_id}}
    require:
    - that: hotel.nightly_rate <= budget.nightly_cap
      because: The rate must be within the cap.
    - that: hotel.nightly_rate * args.nights <= budget.left
      because: The stay must fit what is left of the budget.
  rent_car:
    effect: write
    facts:
      driver: {from: [get_driver, audit_driver], with: {rental_id: args.rental_id}}
      car: {from: [get_car, audit_car], with: {rental_id: args.rental_id}}
    require:
    - that: driver.age >= 25 || (driver.age >= 21 && car.group != "luxury")
      because: The driver must be 21, or 25 for a luxury car.
    - that: driver.licence == "valid"
      because: The licence must be valid.
    - that: '!car.open_recall'
      because: The car must have no open recall.
  pay_compensation:
    effect: send
    facts:
      flight: {from: [get_flight, audit_flight], with: {claim_id: args.claim_id}}
      claim: {from: [get_claim, audit_claim], with: {claim_id: args.claim_id}}
    require:
    - that: flight.delay_minutes >= 180 && flight.cause != "weather"
      because: The delay must be three hours or more, and not due to weather.
    - that: '!claim.paid_before'
      because: It must not have been paid before.
  add_cabin_pet:
    effect: write
    facts:
      pet: {from: [get_pet, audit_pet], with: {booking_id: args.booking_id}}
      cabin: {from: [get_cabin, audit_cabin], with: {booking_id: args.booking_id}}
    require:
    - that: pet.weight_kg <= 8 && pet.vaccinated
      because: The pet must be vaccinated, and weigh at most 8 kg.
    - that: cabin.pets_booked < 2 && !cabin.allergy_notice
      because: The cabin takes two pets, and none under an allergy notice.
  upgrade_with_miles:
    effect: write
    facts:
      member: {from: [get_member, audit_member], with: {booking_id: args.booking_id}}
      ticket: {from: [get_ticket, audit_ticket], with: {booking_id: args.booking_id}}
    require:
    - that: member.miles >= args.miles
      because: The member must have the miles.
    - that: ticket.booking_class in ["B", "M"]
      because: Only classes B and M can be upgraded.
  release_room:
    effect: write
    facts:
      reservation: {from: [get_reservation, audit_reservation], with: {reservation_id: args.reservation_id}}
    require:
    - that: reservation.hours_past_deadline > 0 && !reservation.checked_in
      because: The deadline must have passed with no check-in.
    - that: '!reservation.prepaid && !reservation.late_arrival_noted'
      because: It must be neither prepaid nor noted as a late arrival.
  get_airport: {effect: read}
  audit_airport: {effect: read}
  get_booking: {effect: read}
  audit_booking: {effect: read}
  get_budget: {effect: read}
  audit_budget: {effect: read}
  get_cabin: {effect: read}
  audit_cabin: {effect: read}
  get_car: {effect: read}
  audit_car: {effect: read}
  get_claim: {effect: read}
  audit_claim: {effect: read}
  get_connection: {effect: read}
  audit_connection: {effect: read}
  get_country: {effect: read}
  audit_country: {effect: read}
  get_driver: {effect: read}
  audit_driver: {effect: read}
  get_flight: {effect: read}
  audit_flight: {effect: read}
  get_hotel: {effect: read}
  audit_hotel: {effect: read}
  get_member: {effect: read}
  audit_member: {effect: read}
  get_passenger: {effect: read}
  audit_passenger: {effect: read}
  get_pet: {effect: read}
  audit_pet: {effect: read}
  get_reservation: {effect: read}
  audit_reservation: {effect: read}
  get_ticket: {effect: read}
  audit_ticket: {effect: read}
  get_traveller: {effect: read}
  audit_traveller: {effect: read}
