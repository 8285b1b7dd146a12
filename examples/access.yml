# The access file that compose.yaml uses by default: tokens only. docs/access.md describes each key.
limits: { requests: 1200, intake: 120000, refusals: 60 }

# For a browser login, fill these in, and put KNOCKON_OIDC_SECRET in .env.
# public_url: https://lineage.example.com
# oidc: { issuer: https://id.example.com, client_id: knockon }
# grants:
#   - { groups: [data-platform], role: admin }
