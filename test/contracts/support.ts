import { stringify } from "yaml";

export const ORDERS = [
  { name: "id", physicalType: "integer", primaryKey: true, required: true },
  { name: "total", physicalType: "numeric(10,2)" },
];

/** A contract for mart.orders. `object` is merged into its one object. */
export function odcs({ object = {}, ...fields } = {}) {
  return stringify({
    apiVersion: "v3.1.0",
    kind: "DataContract",
    id: "orders",
    version: "1.0.0",
    status: "active",
    team: { name: "sales" },
    servers: [
      { server: "prod", type: "postgres", host: "warehouse", port: 5432, database: "shop", schema: "mart" },
    ],
    schema: [{ name: "orders", properties: ORDERS, ...object }],
    ...fields,
  });
}
