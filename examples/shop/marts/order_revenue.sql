create table mart.order_revenue as
select
    o.order_id,
    o.customer_id,
    cast(o.ordered_at as date)                     as order_date,
    o.amount * r.rate_to_eur                       as gross_eur,
    o.discount_amount * r.rate_to_eur              as discount_eur,
    (o.amount - o.discount_amount) * r.rate_to_eur as net_eur,
    coalesce(p.paid_amount, 0) * r.rate_to_eur     as paid_eur
from staging.orders as o
join raw.exchange_rates as r on r.currency = o.currency
left join staging.payments as p on p.order_id = o.order_id
where o.status = 'completed';
