create table mart.daily_revenue as
select
    order_date,
    count(*)          as orders,
    sum(gross_eur)    as gross_revenue,
    sum(discount_eur) as discounts,
    sum(net_eur)      as net_revenue,
    sum(paid_eur)     as cash_received
from mart.order_revenue
group by order_date;
