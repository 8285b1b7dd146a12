import type { DatasetRecord } from "../../model/graph.js";
import { groupBy, uniqueBy } from "../../model/knowledge/collections.js";
import { endingOf } from "../../model/knowledge/names.js";
import type { Place } from "../../model/lineage.js";
import { columnOf } from "../change/version.js";
import type { Comparison, Side } from "../gate/judge.js";
import type { Concern } from "../gate/types.js";

/** A place where YAML names a column of a table. */
interface NamedColumn {
  readonly dataset: string;
  readonly column: string;
  readonly at: Place | undefined;
  /** The id of the test, or of the model whose settings name it. Without one, the column is only documented. */
  readonly node?: string;
}

/** The columns that generic tests check, that unit tests' fixtures name, and that a model's settings name. */
function usedColumns({ observations }: Side): NamedColumn[] {
  return observations.flatMap((each) =>
    each.type === "job" &&
    each.job.namespace.startsWith("dbt://") &&
    /^(unit_test|test|model)\./.test(each.job.name)
      ? (each.stated ?? [])
          .flatMap(({ reads }) => reads)
          .flatMap(({ dataset, column, at, certainty }) =>
            dataset !== null && column !== null && certainty === "exact"
              ? { dataset, column, at, node: each.job.name }
              : [],
          )
      : [],
  );
}

/** Of the tables that dbt builds. A contract has its own rule, and a nested field or an expression is no column. */
function documentedColumns({ observations }: Side): NamedColumn[] {
  const built = new Set(
    observations.flatMap((each) =>
      each.type === "review" ? each.nodes.map(({ dataset }) => dataset.name) : [],
    ),
  );
  return observations.flatMap((each) =>
    each.type === "dataset" && built.has(each.dataset.name) && !each.contract?.closed
      ? (each.documentedColumns ?? [])
          .filter(({ name }) => /^\w+$/.test(name))
          .map(({ name }) => ({ dataset: each.dataset.name, column: name, at: each.at }))
      : [],
  );
}

export function findTable({ graph }: Side, dataset: string): DatasetRecord | undefined {
  return graph.datasetsEndingIn(endingOf(dataset)).find(({ name }) => name === dataset);
}

/** Keeps those that their table is sure to lack. */
function findMissing(side: Side, named: readonly NamedColumn[]): NamedColumn[] {
  const missing: NamedColumn[] = [];
  for (const [dataset, own] of groupBy(named, (each) => each.dataset)) {
    const table = findTable(side, dataset);
    if (!table || table.partial || table.columns.length === 0) continue;
    missing.push(...own.filter(({ column }) => !columnOf(table, column)));
  }
  return missing;
}

const identify = ({ dataset, column, node }: NamedColumn): string =>
  `${dataset} ${column} ${node?.startsWith("model.")}`;

function describeNamer({ node = "" }: NamedColumn): string {
  return node.startsWith("model.")
    ? `A setting of ${node.split(".").slice(2).join(".")} names`
    : "A new test is of";
}

/**
 * Finds the YAML that the change leaves naming a column that the SQL does not make. A test of one fails `dbt build`, and
 * `failing` has the ids of such tests. A test that was there before and loses its column is a broken consumer instead.
 */
export function findMissingColumns({ base, head, changes }: Comparison): {
  concerns: Concern[];
  failing: string[];
} {
  const before = new Set([...usedColumns(base), ...documentedColumns(base)].map(identify));
  const edited = new Set(changes.map(({ dataset }) => dataset));
  const used = usedColumns(head);
  const isUsed = new Set(used.map(({ dataset, column }) => `${dataset} ${column}`));
  const documented = documentedColumns(head).filter(
    (each) =>
      !isUsed.has(`${each.dataset} ${each.column}`) &&
      (edited.has(each.dataset) || !before.has(identify(each))),
  );
  const stale = new Set(
    findMissing(
      base,
      documented.filter((each) => before.has(identify(each))),
    ).map(identify),
  );
  const ofUses = findMissing(
    head,
    used.filter((each) => !before.has(identify(each))),
  );
  const ofDocs = findMissing(
    head,
    documented.filter((each) => !stale.has(identify(each))),
  );

  const warn = (message: string, { dataset, at }: NamedColumn): Concern => ({
    rule: "dbt",
    level: "warn",
    message,
    dataset,
    at,
    approvers: [],
  });
  return {
    concerns: [
      ...uniqueBy(ofUses, identify).map((each) =>
        warn(`${describeNamer(each)} the column ${each.column}, which ${each.dataset} does not have.`, each),
      ),
      ...[...groupBy(ofDocs, ({ dataset }) => dataset).values()].flatMap((own) => {
        const names = own.map(({ column }) => column).join(", ");
        return own[0] ? warn(`YAML documents ${names}, which ${own[0].dataset} does not have.`, own[0]) : [];
      }),
    ],
    failing: ofUses.flatMap(({ node }) => (node?.startsWith("model.") ? [] : (node ?? []))),
  };
}
