/** Each layer, and the layers that it may import. See docs/architecture.md. */
const layers = {
  model: [],
  sql: ["model"],
  redact: ["model", "sql"],
  sources: ["model", "sql", "redact"],
  derive: ["model", "sql", "redact"],
  store: ["model", "graph", "redact"],
  graph: ["model"],
  analysis: ["model", "graph"],
  report: ["model"],
  emit: ["model", "redact"],
  app: ["model", "sql", "redact", "sources", "derive", "store", "graph", "analysis"],
  server: ["model", "redact", "app", "report"],
  mcp: ["model", "app", "report"],
  cli: ["model", "redact", "app", "report", "server", "mcp"],
};
const pureLayers = ["model", "sql", "redact", "derive", "graph", "analysis", "report"];

module.exports = {
  forbidden: [
    ...Object.entries(layers).map(([layer, allowed]) => ({
      name: `${layer}-imports-one-way`,
      severity: "error",
      from: { path: `^src/${layer}/` },
      to: {
        path: "^src/",
        pathNot: `^src/(${[layer, ...allowed].join("|")})/`,
        // Reports may know the types of results, and nothing of how they are made.
        ...(layer === "report" ? { dependencyTypesNot: ["type-only"] } : {}),
      },
    })),
    {
      name: "web-knows-only-the-api",
      severity: "error",
      from: { path: "^web/" },
      // It words and exports an answer with the code that the command line uses, so the two cannot differ.
      to: { path: "^src/", pathNot: "^src/(model|report)/", dependencyTypesNot: ["type-only"] },
    },
    { name: "nothing-imports-web", severity: "error", from: { path: "^src/" }, to: { path: "^web/" } },
    {
      name: "every-folder-is-a-layer",
      severity: "error",
      from: {},
      to: { path: "^src/[^/]+/", pathNot: `^src/(${Object.keys(layers).join("|")})/` },
    },
    {
      name: "no-io-in-pure-layers",
      severity: "error",
      from: { path: `^src/(${pureLayers.join("|")})/` },
      to: { dependencyTypes: ["core"], pathNot: "^(node:)?(crypto|util|path)$" },
    },
    {
      name: "no-cycles-at-run-time",
      severity: "error",
      // SQL is recursive, so the modules that read and bind it call each other.
      from: { pathNot: "^src/sql/(parser|bind|script)/" },
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
    },
  ],
  options: { doNotFollow: { path: "node_modules" }, tsPreCompilationDeps: true },
};
