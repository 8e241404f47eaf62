-- What is needed to settle a checkout.
create or replace view breakwater.checkout_states as
select checkout.id, reservation_id, session_id, due_at, is_held, hold.expires_at as hold_ends_at, checkout.created_at, json_build_object(
  'id', checkout.id, 'reservationId', hold.id, 'sessionId', session_id, 'isHeld', is_held,
  'isPastAuthorization', session_expires_at < now() - interval '30 days') as document
from breakwater.checkouts checkout join breakwater.reservations hold on hold.id = reservation_id,
  lateral (select hold.state = 'held' and hold.expires_at > now() as is_held) liveness;
