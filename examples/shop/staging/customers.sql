create table staging.customers as
select
    customer_id,
    lower(trim(email)) as email,
    upper(country)     as country,
    signed_up_at
from raw.customers;
