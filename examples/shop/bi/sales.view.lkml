view: sales {
  sql_table_name: mart.order_revenue ;;

  dimension: order_id {
    primary_key: yes
    type: number
  }

  dimension_group: ordered {
    type: time
    timeframes: [date, week, month]
    sql: ${TABLE}.order_date ;;
  }

  measure: orders {
    type: count
  }

  measure: net_revenue {
    type: sum
    sql: ${TABLE}.net_eur ;;
  }

  measure: discounts {
    type: sum
    sql: ${TABLE}.discount_eur ;;
  }

  measure: average_order {
    type: number
    sql: ${net_revenue} / nullif(${orders}, 0) ;;
  }
}
