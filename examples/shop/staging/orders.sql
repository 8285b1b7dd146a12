-- The star passes every column on, so a dropped one goes missing here without an error.
-- is_test is only ever a filter: no value downstream comes from it, yet every row depends on it.
create table staging.orders as
select *
from raw.orders
where not is_test;
