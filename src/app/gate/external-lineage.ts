import { tmpdir } from "node:os";
import type { Compared } from "../../analysis/change/compare.js";
import { newSteps } from "../../analysis/change/pairs.js";
import type { Revision } from "../../analysis/change/types.js";
import type { Shape } from "../../analysis/change/version.js";
import type { ExternalLineage, ExternalLineageRequest } from "../../analysis/gate/external-lineage.js";
import { append, ensure, unique } from "../../model/knowledge/collections.js";
import { endingOf } from "../../model/knowledge/names.js";
import type { Store } from "../../store/store.js";
import type { Call } from "../contract.js";
import { localCall } from "../local.js";
import { scanDiscovered } from "../scan.js";
import { Activity, type ActivityFiles } from "./scope/activity.js";
import { ScratchStore } from "./scratch-store.js";

type Source = (request: ExternalLineageRequest) => Promise<ExternalLineage>;

function endingsOf({ record }: Shape): string[] {
  return unique([record, ...record.aliases].map(({ name }) => endingOf(name)));
}

/** What the stores know downstream of the change. A consumer out there may feed the repository's code again. */
export async function askForExternalLineage(
  { pairs, differences }: Compared,
  { unread, emptied }: Revision,
  call: Call,
  { fewestToNarrow, ...files }: ActivityFiles & { readonly fewestToNarrow: number },
  /** Words of changed files that may be the names of tables which only a store knows. */
  words: readonly string[],
): Promise<ExternalLineage[]> {
  const onward = new Map<string, string[]>();
  const own: ExternalLineageRequest["own"][number][] = [];
  for (const version of [pairs.base, pairs.head]) {
    for (const shape of version.shapes) {
      for (const { job, inputs, at } of shape.jobs) {
        const { name } = shape.record;
        // A dbt model is told by its job's name alone, since each target builds it in another schema.
        own.push({ job: job.name, ending: endingOf(name), output: at?.file === job.name ? name : undefined });
        const sources = inputs.flatMap((id) => version.withId(id) ?? []).flatMap(endingsOf);
        for (const source of sources) for (const ending of endingsOf(shape)) append(onward, source, ending);
      }
    }
  }
  const reached = new Set([
    ...words,
    ...[...differences.keys()].flatMap(({ base, head }) =>
      [base, head].flatMap((shape) => (shape ? endingsOf(shape) : [])),
    ),
    ...newSteps(pairs.base, pairs.head).map(({ name }) => endingOf(name.name)),
    ...emptied.map(({ dataset }) => endingOf(dataset.name)),
    ...unread.flatMap(({ datasets }) => datasets.map(({ name }) => endingOf(name))),
  ]);

  const ask = async (sources: readonly Source[]): Promise<ExternalLineage[]> => {
    for (;;) {
      for (const ending of reached) for (const next of onward.get(ending) ?? []) reached.add(next);
      const request = {
        endings: [...reached],
        own: reached.size > 0 ? own.filter(({ ending }) => reached.has(ending)) : [],
        columns: unique(
          pairs.base.shapes
            .filter(({ record }) => reached.has(endingOf(record.name)))
            .flatMap(({ record }) => record.columns.map(({ name }) => name)),
        ),
      };
      const external = await Promise.all(sources.map((source) => source(request)));
      const written = external.flatMap(({ jobs }) =>
        jobs.flatMap(({ stated = [] }) => stated.map(({ output }) => endingOf(output.name))),
      );
      const further = written.filter(
        (ending) => !reached.has(ending) && (onward.has(ending) || sources.length > 1),
      );
      if (further.length === 0) return external;
      for (const ending of further) reached.add(ending);
    }
  };
  // The question only ever grows, so one with as many endings is the same.
  const answers = new Map<number, Promise<ExternalLineage>>();
  const ofStore: Source = (request) =>
    ensure(answers, request.endings.length, () => call("surroundings", request));
  const stored = await ask([ofStore]);
  if (files.eventFiles.length + (files.logs?.length ?? 0) === 0 || reached.size === 0) return stored;
  if (stored.some(({ datasets }) => datasets.length > 0) && (await isInStore(files, call))) return stored;
  const activity = await Activity.read(files, fewestToNarrow);
  return ScratchStore.use(({ store }) => ask([ofStore, (request) => askActivity(activity, store, request)]));
}

/** Whether a scan has taken these very files into the store, which then tells all that they would. */
async function isInStore({ eventFiles, logs = [] }: ActivityFiles, call: Call): Promise<boolean> {
  const all = [...eventFiles, ...logs];
  const files = all.flatMap((file) => file.version?.() ?? []);
  if (files.length < all.length) return false;
  return (await call("surroundings", { endings: [], own: [], files })).hasFiles === true;
}

/** Stores the events and logged queries about the datasets asked for, and then those about any others in the answer. */
async function askActivity(
  activity: Activity,
  store: Store,
  request: ExternalLineageRequest,
): Promise<ExternalLineage> {
  // From a folder with no knockon.yml, whose rules would be taken for the store's.
  const call = localCall({ store, cwd: tmpdir() });
  const asked = new Set(request.endings);
  activity.reach(asked);
  let answer: ExternalLineage | undefined;
  for (;;) {
    const chosen = activity.takeChosen();
    if (answer && !chosen) return answer;
    if (chosen)
      await scanDiscovered(store, { ...chosen, documents: [], scopes: [], notices: [], passedOver: 0 });
    answer = await call("surroundings", request);
    const { downstream, upstream } = namesInAnswer([answer], (name) => asked.has(endingOf(name)));
    activity.reach(downstream.map(endingOf));
    activity.need(upstream.map(endingOf));
  }
}

/**
 * The names of the datasets that the jobs outside the repository fill and read. Another name of a dataset counts as the
 * dataset does, so all the names of one that `isReached` are downstream.
 */
export function namesInAnswer(
  external: readonly ExternalLineage[],
  isReached: (name: string) => boolean,
): { downstream: string[]; upstream: string[] } {
  const stated = external.flatMap(({ jobs }) => jobs.flatMap((job) => job.stated ?? []));
  const downstream = new Set(stated.map(({ output }) => output.name));
  const sources = stated.flatMap(({ edges, reads }) => [...edges.map(({ from }) => from), ...reads]);
  const upstream = new Set(sources.flatMap(({ dataset }) => dataset ?? []));
  for (const { name, aliases } of external.flatMap(({ datasets }) => datasets)) {
    const names = aliases.length > 0 ? [name, ...aliases.map((alias) => alias.name)] : [];
    const isDownstream = names.some((each) => downstream.has(each) || isReached(each));
    for (const each of names) (isDownstream ? downstream : upstream).add(each);
  }
  return { downstream: [...downstream], upstream: [...upstream] };
}
