# yaml-language-server: $schema=../../knockon.schema.json
project: shop
dialect: postgres

sources:
  - raw
  - staging
  - marts
  - ml
  - reports
  - bi
  - logs
  - contracts
  - exports

# Later rules outrank earlier ones.
assets:
  - match: [raw.*, staging.*]
    owner: data-platform
  - match: [mart.order_revenue, mart.daily_revenue]
    owner: finance
    tier: important
  - match: [mart.customer_lifetime_value, mart.mailing_list, newsletter/*]
    owner: marketing
  - match: [view:sales, explore:sales, "dashboard:*"]
    owner: analytics
  - match: ml.*
    owner: data-science
  - match: report.*
    owner: compliance
    tier: critical

owners:
  data-platform: { slack: "#data-platform" }
  finance: { email: finance@example.com, slack: "#finance-data" }
  compliance: { email: compliance@example.com }
  analytics: { slack: "#analytics" }
  marketing: { slack: "#marketing" }
  data-science: { slack: "#data-science" }

# What reads the warehouse from outside it.
consumers:
  - name: vat_return
    kind: report
    description: Filed with the tax authority each quarter.
    owner: compliance
    tier: critical
    reads:
      - dataset: report.vat_by_country
        columns: [quarter, country, taxable_sales]

  - name: finance_dashboard
    kind: dashboard
    owner: finance
    tier: important
    reads:
      - dataset: mart.daily_revenue
        columns: [order_date, net_revenue, discounts, cash_received]

  - name: churn_model
    kind: model
    description: Scores each customer's risk of leaving, every night.
    owner: data-science
    tier: important
    reads:
      - dataset: ml.churn_features
        columns: [orders, lifetime_value, days_since_last_order, days_as_customer]

glossary:
  - term: Net revenue
    kind: metric
    description: Completed orders in euros, less discounts.
    owner: finance
    columns: [mart.order_revenue.net_eur, mart.daily_revenue.net_revenue]
  - term: Cash received
    kind: metric
    owner: finance
    columns: mart.daily_revenue.cash_received
  - term: Customer lifetime value
    synonyms: CLV
    owner: marketing
    columns: mart.customer_lifetime_value.lifetime_value

classifications:
  - { match: raw.customers, columns: [email, full_name], label: pii }

retention:
  - { match: [raw.*, staging.*, mart.*, ml.*], keep: 2y }
  - { match: newsletter/*, keep: forever }
