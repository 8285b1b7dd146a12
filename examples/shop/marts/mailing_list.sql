create table mart.mailing_list as
select email, country
from staging.customers
where country in ('DE', 'FR', 'NL');
