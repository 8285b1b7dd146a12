import type { UsageSummary } from "../analysis/usage/summary.js";
import type { Unused, UnusedColumn, UnusedDataset } from "../analysis/usage/types.js";
import { groupBy, unique } from "../model/knowledge/collections.js";
import type { Usage, UsageWindow } from "../model/usage.js";
import { gapLines } from "./gaps.js";
import { dim, heading, type Line, styled, table } from "./terminal.js";
import { count, placeText, someOf } from "./words.js";

const MOST_LISTED = 20;

function windowText({ from, to }: UsageWindow): string {
  return from === undefined ? `up to ${to.slice(0, 10)}` : `${from.slice(0, 10)} to ${to.slice(0, 10)}`;
}

/** For a line of a list. */
export function usageText(usage: UsageSummary | undefined): string {
  if (!usage) return "";
  const { recent, users, lastAt } = usage;
  if (recent === 0) return lastAt ? `not used since ${lastAt.slice(0, 10)}` : "not read directly";
  return `${count(recent, "read")} in 30 days${users > 0 ? `, by ${count(users, "user")}` : ""}`;
}

/** What `show` says of a dataset or of one of its columns, as labels and values. */
export function usageFacts(
  usage: Usage | undefined,
  column: string | undefined,
  full: boolean,
): [string, string][] {
  if (!usage || (column !== undefined && usage.source === "stated")) return [];
  const own = column === undefined ? usage : usage.columns.find((each) => each.column === column);
  const unknown = column === undefined ? undefined : usage.columns.find((each) => each.column === "*");
  const parts = [
    count(own?.count ?? 0, usage.source === "log" ? "read" : "view"),
    own && own.recent !== own.count && `${own.recent} in the last 30 days`,
    own?.lastAt && `last on ${own.lastAt.slice(0, 10)}`,
    unknown && `${count(unknown.count, "read")} of unknown columns`,
  ];
  const users = (own?.users ?? []).flatMap(
    (each) => (typeof each === "string" ? each : each.user && `${each.user} (${each.count})`) || [],
  );
  return [
    ["usage", `${parts.filter(Boolean).join(", ")} (${windowText(usage.window)})`],
    ["used by", someOf(users, full ? users.length : 5)],
  ];
}

export function* unusedText(
  { summary, datasets, columns, pipelines, doubtful, gaps }: Unused,
  full: boolean,
): Generator<Line> {
  const found = [
    summary.datasets > 0 && count(summary.datasets, "dataset"),
    summary.columns > 0 && count(summary.columns, "column"),
  ];
  const windows = unique([...datasets, ...columns].map(({ window }) => windowText(window)));
  const isPaged =
    datasets.length < summary.datasets ||
    columns.length < summary.columns ||
    doubtful.length < summary.doubtful;
  const judged = summary.used + summary.datasets;
  if (found.some(Boolean))
    yield [
      styled("bold", `Nothing uses ${found.filter(Boolean).join(" and ")}`),
      windows.length === 1 && !isPaged && ` (${windows[0]})`,
      ".",
    ];
  else if (summary.doubtful > 0) yield ["Nothing can be called unused until the blind spots are closed."];
  else
    yield [
      judged === 0
        ? "No dataset has usage data."
        : `Nothing is unused among the ${count(judged, "dataset")} with usage data.`,
    ];
  const most = full ? Number.POSITIVE_INFINITY : MOST_LISTED;

  if (datasets.length > 0) yield* heading("Retire in this order");
  for (const [index, dataset] of datasets.slice(0, most).entries())
    yield* datasetLines(dataset, index + 1, full);
  if (pipelines.length > 0) yield* heading("Whole pipelines");
  for (const { datasets: members, jobs } of pipelines.slice(0, most)) {
    yield [
      "  ",
      someOf(
        members.map(({ name }) => name),
        full ? members.length : 4,
      ),
    ];
    if (jobs.length > 0)
      yield [
        "    ",
        dim("stop  "),
        someOf(
          jobs.map(({ name }) => name),
          full ? jobs.length : 4,
        ),
      ];
  }
  const byDataset = [...groupBy(columns, ({ namespace, dataset }) => `${namespace} ${dataset}`).values()];
  if (columns.length > 0) yield* heading("Columns, last in the pipeline first");
  for (const own of byDataset.slice(0, most)) yield* columnLines(own, full);

  if (doubtful.length > 0)
    yield* heading("Keep for now: no log shows a read, but a blind spot could hide one");
  for (const { dataset, columns: own } of doubtful.slice(0, most))
    yield ["  ", styled("bold", dataset), own && `  only ${someOf(own, full ? own.length : 8)}`];

  const isFolded = Math.max(doubtful.length, datasets.length, pipelines.length, byDataset.length) > most;
  if (isFolded || isPaged)
    yield* [[], [dim(isFolded ? "--full lists them all." : "--limit and --offset give the others.")]];
  yield* gapLines(gaps, full);
}

function* datasetLines(item: UnusedDataset, position: number, full: boolean): Generator<Line> {
  const { dataset, kind, tier, owners, evidence, after, at } = item;
  const facts = [kind, tier !== "informational" && tier, owners.join(", ") || "no owner"]
    .filter(Boolean)
    .join(" · ");
  yield [
    String(position).padStart(3),
    ". ",
    styled("bold", dataset),
    `  ${facts}`,
    at && styled("cyan", `  ${placeText(at)}`),
  ];
  yield ["     ", dim(evidence.join(" "))];
  if (after.length > 0) yield ["     ", dim("after  "), someOf(after, full ? after.length : 4)];
}

function* columnLines(columns: readonly UnusedColumn[], full: boolean): Generator<Line> {
  const free = columns.filter(({ namedBy }) => namedBy.length === 0).map(({ column }) => column);
  yield [
    "  ",
    styled("bold", columns[0]?.dataset ?? ""),
    free.length > 0 && `  ${someOf(free, full ? free.length : 8)}`,
  ];
  yield* table(
    columns.flatMap(({ column, namedBy }) => {
      const places = namedBy.map(({ job, at }) => placeText(at) || job.name);
      return places.length > 0
        ? [[column, dim(`first remove it from ${someOf(places, full ? places.length : 2)}`)]]
        : [];
    }),
    "    ",
  );
}
