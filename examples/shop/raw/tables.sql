-- What the shop's application and its payment provider load into the warehouse.
create schema if not exists raw;
create schema if not exists staging;
create schema if not exists mart;
create schema if not exists ml;
create schema if not exists report;

create table raw.customers (
    customer_id  integer primary key,
    email        text not null,
    full_name    text,
    country      text not null,
    signed_up_at timestamp not null
);

create table raw.orders (
    order_id        integer primary key,
    customer_id     integer not null,
    ordered_at      timestamp not null,
    status          text not null,
    amount          numeric(12, 2) not null,
    discount_amount integer not null default 0,
    currency        text,
    is_test         boolean not null default false
);

create table raw.payments (
    payment_id  integer primary key,
    order_id    integer not null,
    paid_at     timestamp not null,
    method      text not null,
    paid_amount numeric(12, 2) not null
);

create table raw.exchange_rates (
    currency    text primary key,
    rate_to_eur numeric(12, 6) not null
);
