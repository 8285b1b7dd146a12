-- The figures of the quarterly VAT return.
create table report.vat_by_country as
select
    date_trunc('quarter', r.order_date) as quarter,
    c.country,
    sum(r.net_eur)                      as taxable_sales
from mart.order_revenue as r
join staging.customers as c on c.customer_id = r.customer_id
group by 1, 2;
