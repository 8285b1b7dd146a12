create table staging.payments as
select
    order_id,
    sum(paid_amount) as paid_amount,
    max(paid_at)     as last_paid_at
from raw.payments
group by order_id;
