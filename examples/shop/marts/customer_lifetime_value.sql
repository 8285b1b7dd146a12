-- Lifetime value is taken before discounts, so a change to discount_amount spares it.
create table mart.customer_lifetime_value as
with spending as (
    select
        o.customer_id,
        count(*)                      as orders,
        sum(o.amount * r.rate_to_eur) as lifetime_value,
        max(o.ordered_at)             as last_ordered_at
    from staging.orders as o
    join raw.exchange_rates as r on r.currency = o.currency
    where o.status = 'completed'
    group by o.customer_id
)
select
    c.customer_id,
    c.country,
    coalesce(s.orders, 0)         as orders,
    coalesce(s.lifetime_value, 0) as lifetime_value,
    s.last_ordered_at
from staging.customers as c
left join spending as s on s.customer_id = c.customer_id;
