- dashboard: sales_overview
  title: Sales overview
  elements:
    - title: Revenue by month
      explore: sales
      type: looker_column
      fields: [sales.ordered_month, sales.net_revenue]
    - title: Average order
      explore: sales
      type: single_value
      fields: [sales.average_order]
