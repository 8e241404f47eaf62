-- What the shop has paid back of this payment by itself, apart from `amount`.
alter table breakwater.stray_payments add repaid_before bigint not null default 0;
