apiVersion: v3.1.0
kind: DataContract
id: daily-revenue
name: Daily revenue
version: 1.2.0
status: active

team:
  name: finance

servers:
  - { server: production, type: postgres, host: warehouse, port: 5432, database: shop, schema: mart }

schema:
  - name: daily_revenue
    description: One row for each day on which an order was completed, in euros.
    properties:
      - { name: order_date, logicalType: date, required: true, primaryKey: true }
      - { name: orders, logicalType: integer }
      - { name: discounts, logicalType: number }
      - { name: net_revenue, logicalType: number, required: true }
      - { name: cash_received, logicalType: number }
    quality:
      - { metric: rowCount, mustBeGreaterThan: 0 }

slaProperties:
  - { property: latency, value: 26, unit: h }
