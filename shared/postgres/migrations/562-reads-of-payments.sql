-- How many reads of Stripe have begun for a payment that got no order. Only the latest is recorded.
alter table breakwater.payment_attempts add reads integer not null default 0;
