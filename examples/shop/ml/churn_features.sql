create table ml.churn_features as
select
    v.customer_id,
    md5(c.email)                                   as email_hash,
    v.orders,
    v.lifetime_value,
    current_date - cast(v.last_ordered_at as date) as days_since_last_order,
    current_date - cast(c.signed_up_at as date)    as days_as_customer
from mart.customer_lifetime_value as v
join staging.customers as c on c.customer_id = v.customer_id;
