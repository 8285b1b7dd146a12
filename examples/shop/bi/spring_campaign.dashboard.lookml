- dashboard: spring_campaign
  title: Spring campaign
  elements:
    - title: Discounts by week
      explore: sales
      type: looker_line
      fields: [sales.ordered_week, sales.discounts, sales.net_revenue]
      filters:
        sales.ordered_date: 2023/03/01 to 2023/06/01
