import type { Trial } from "./judge.js";
import { list, nodesOf, render, type Sql, type SqlNode, wordsOf } from "./sql.js";

const CONSTANTS = { value: "1", condition: "true" };

function* simplerNodes(node: SqlNode): Generator<Sql> {
  if (node.optional) yield "";
  if (node.separator !== undefined && !node.whole && node.parts.length > 1) {
    for (const at of node.parts.keys()) yield list(node.parts.toSpliced(at, 1), node.separator);
  }
  if (!node.role) return;
  if (CONSTANTS[node.role]) yield CONSTANTS[node.role];
  for (const [inner] of nodesOf(node)) if (inner !== node && inner.role === node.role) yield inner;
  if (node.role === "value") yield* render(node).match(/\b(\w+\.)?(id|[a-hk]|x\d+)\b/g) ?? [];
}

/** Takes a name out of every list at once, which is how a column leaves a total order. */
function withoutName(node: Sql, name: string): Sql {
  if (typeof node === "string") return node;
  const parts = node.parts.map((part) => withoutName(part, name));
  const kept = node.separator === ", " ? parts.filter((part) => !wordsOf(render(part)).has(name)) : [];
  return { ...node, parts: kept.length > 0 ? kept : parts };
}

function* simplerJobs(job: Sql): Generator<Sql> {
  for (const [node, replace] of nodesOf(job))
    for (const simpler of simplerNodes(node)) yield replace(simpler);
  for (const name of wordsOf(render(job))) if (/^(x\d+|[a-hk])$/.test(name)) yield withoutName(job, name);
}

/** Each is a way to make a trial smaller. A step can also become a source that holds what it made. */
function* simplerTrials(trial: Trial, made): Generator<Trial> {
  const { pipeline, change, data, changed } = trial;
  const { steps, sources } = pipeline;
  const withParts = (parts) => ({ ...trial, pipeline: { ...pipeline, ...parts } });
  const isRead = (name) => steps.some((step) => step.name !== name && wordsOf(render(step.job)).has(name));
  for (const step of steps.toReversed()) {
    const others = steps.filter((other) => other !== step);
    const contents = made.get(step.name);
    if (!isRead(step.name) && step.name !== change.table) yield withParts({ steps: others });
    else if (contents && step.kind.match(/^(table|view)$/)) {
      const rows = { [step.name]: contents.rows };
      const source = { name: step.name, columns: contents.columns };
      const frozen = withParts({ steps: others, sources: [...sources, source] });
      yield { ...frozen, data: { ...data, ...rows }, changed: changed && { ...changed, ...rows } };
    }
  }
  const needed = sources.filter(({ name }) => name === change.table || isRead(name));
  if (needed.length < sources.length) yield withParts({ sources: needed });
  for (const [at, step] of [...steps.entries()].reverse()) {
    for (const job of simplerJobs(step.job)) {
      if (render(job).length < render(step.job).length)
        yield withParts({ steps: steps.with(at, { ...step, job }) });
    }
  }
}

/** A smaller trial for which `stillFails` holds. `made` is what each step gave before the change. */
export async function shrink(
  start: Trial,
  made,
  stillFails: (trial: Trial) => Promise<boolean>,
  budget = 400,
) {
  let trial = start;
  let left = budget;
  // After a success the search goes on from the same place, and it ends with a round that has none.
  for (let skip = 0, improved = false; left > 0; ) {
    let found: Trial | undefined;
    let at = 0;
    for (const candidate of simplerTrials(trial, made)) {
      if (at++ < skip) continue;
      if (left-- === 0) break;
      if (!(await stillFails(candidate))) continue;
      found = candidate;
      break;
    }
    if (!found && !improved) break;
    [trial, skip, improved] = found ? [found, at - 1, true] : [trial, 0, false];
  }
  return trial;
}
