import { tmpdir } from "node:os";
import type { Compared } from "../../analysis/change/compare.js";
import { newSteps } from "../../analysis/change/pairs.js";
import type { Revision } from "../../analysis/change/types.js";
import type { Shape } from "../../analysis/change/version.js";
import type { Surroundings, SurroundingsRequest } from "../../analysis/gate/surroundings.js";
import { append, unique } from "../../model/knowledge/collections.js";
import { endingOf } from "../../model/knowledge/names.js";
import type { Discovery } from "../../sources/types.js";
import { openStore } from "../../store/open.js";
import type { Call } from "../contract.js";
import { localCall } from "../local.js";
import { scanDiscovered } from "../scan.js";

function endingsOf({ record }: Shape): string[] {
  return unique([record, ...record.aliases].map(({ name }) => endingOf(name)));
}

/** What the stores know downstream of the change. A consumer out there may feed the repository's code again. */
export async function lookAround(
  { pairs, differences }: Compared,
  { unread, emptied }: Revision,
  call: Call,
  { eventFiles, logs = [] }: Pick<Discovery, "eventFiles" | "logs">,
  /** Words of changed files that may be the names of tables which only a store knows. */
  words: readonly string[],
): Promise<Surroundings[]> {
  const onward = new Map<string, string[]>();
  const own: SurroundingsRequest["own"][number][] = [];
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

  const ask = async (calls: readonly Call[]): Promise<Surroundings[]> => {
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
      const around = await Promise.all(calls.map((each) => each("surroundings", request)));
      const written = around.flatMap(({ jobs }) =>
        jobs.flatMap(({ stated = [] }) => stated.map(({ output }) => endingOf(output.name))),
      );
      const further = written.filter(
        (ending) => !reached.has(ending) && (onward.has(ending) || calls.length > 1),
      );
      if (further.length === 0) return around;
      for (const ending of further) reached.add(ending);
    }
  };
  if (eventFiles.length + logs.length === 0 || reached.size === 0) return ask([call]);

  // Events and logs kept with the code tell of consumers as a store does.
  const store = await openStore(":memory:");
  try {
    await scanDiscovered(store, {
      documents: [],
      eventFiles,
      logs,
      scopes: [],
      notices: [],
      passedOver: 0,
    });
    // From a folder with no knockon.yml, whose rules would be taken for the store's.
    return await ask([call, localCall({ store, cwd: tmpdir() })]);
  } finally {
    await store.close();
  }
}
