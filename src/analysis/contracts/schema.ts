import type { Contract, ContractColumn, SeenSchema } from "../../model/contract.js";
import { withoutBlanks } from "../../model/knowledge/collections.js";
import { fitOf } from "./fit.js";
import type { CheckedPromise } from "./types.js";

const SOURCES = { code: "the code", catalog: "the catalog", run: "the last run" } as const;

type Finding = Pick<CheckedPromise, "outcome" | "observed">;

function findingIn(
  schema: SeenSchema,
  column: ContractColumn,
  contract: Contract,
  namespace: string,
): Finding {
  const source = SOURCES[schema.from];
  const name = column.name.toLowerCase();
  const named = (wanted: string) => schema.columns.find((each) => each.name.toLowerCase() === wanted);
  const found = named(name);
  const root = named(name.replace(/\..*/s, ""));
  if (!found && root) {
    // A source either lists a column's fields, or writes them in its type, or says nothing of them.
    const listed = schema.columns.some((each) => each.name.startsWith(`${root.name}.`));
    const words = /[<(].*[a-z]/is.test(root.type ?? "") ? root.type?.toLowerCase().match(/\w+/g) : undefined;
    if (words?.includes(name.slice(name.lastIndexOf(".") + 1)))
      return { outcome: "kept", observed: `in ${source}` };
    if (!listed && !words) return { outcome: "unknown", observed: `${source} does not list nested fields` };
  }
  if (!found && schema.partial) return { outcome: "unknown", observed: `${source} shows only some columns` };
  if (!found) return { outcome: "broken", observed: `missing from ${source}` };
  if (!column.type && !column.logicalType) return { outcome: "kept", observed: `in ${source}` };
  if (!found.type) return { outcome: "unknown", observed: `in ${source}, with no known type` };
  const outcome = fitOf(column, found.type, { from: schema.from, namespace, standard: contract.standard });
  return { outcome, observed: `${found.type} in ${source}` };
}

/** A promise is broken if any source says so, and otherwise kept if any says so. */
export function schemaPromises(
  contract: Contract,
  schemas: readonly SeenSchema[],
  namespace: string,
): CheckedPromise[] {
  const promises = contract.columns.map((column): CheckedPromise => {
    const findings = schemas.map((schema) => findingIn(schema, column, contract, namespace));
    const finding = findings.find(({ outcome }) => outcome === "broken") ??
      findings.find(({ outcome }) => outcome === "kept") ??
      findings[0] ?? { outcome: "unknown", observed: "no source gives its columns" };
    const promised = column.type ?? column.logicalType ?? "exists";
    return withoutBlanks({ kind: "schema", column: column.name, promised, ...finding, at: column.at });
  });
  if (!contract.closed) return promises;

  const listed = new Set(contract.columns.map(({ name }) => name.toLowerCase().replace(/\..*/s, "")));
  for (const { from, columns } of schemas) {
    for (const { name } of columns) {
      const root = name.toLowerCase().replace(/\..*/s, "");
      if (listed.size === listed.add(root).size) continue;
      const finding = { promised: "no other columns", observed: `in ${SOURCES[from]}`, at: contract.at };
      promises.push(withoutBlanks({ kind: "schema", column: name, outcome: "broken", ...finding }));
    }
  }
  return promises;
}
