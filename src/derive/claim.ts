import { unique, uniqueBy, withoutBlanks } from "../model/knowledge/collections.js";
import type { Claim, ClaimedDataset, Finding, Note } from "../model/knowledge/fact.js";
import type { Mention } from "../model/knowledge/mention.js";
import { kindOfNamespace, type Name, nameIn, nameKey } from "../model/knowledge/names.js";
import { findIdentifiersInText } from "../model/unread/find-identifiers.js";
import { junctionName, needsJunction } from "../model/wide-jobs.js";
import { analyseClaim } from "./claim-sql.js";
import { ClaimedNames, claimedName } from "./claimed-names.js";
import { Draft, labelMentions, linkMentions } from "./draft.js";
import type { Analyser } from "./job.js";

/** What follows from a run, a job event or a dataset event. `analyser` is there if its SQL is of use. */
export function deriveClaim(claim: Claim, analyser?: Analyser): Finding {
  const names = new ClaimedNames(claim);
  const drafts = new Map<string, Draft>();
  const draftFor = (name: Name): Draft => {
    const draft = drafts.get(nameKey(name)) ?? startDraft(claim, name);
    drafts.set(nameKey(name), draft);
    return draft;
  };

  const mentions = [
    ...claim.inputs.flatMap((input) => mentionsOf(claim, input, false)),
    ...claim.outputs.flatMap((output) => mentionsOf(claim, output, true)),
  ];
  const written = claim.outputs.filter(
    (output) => output.lifecycle !== "DROP" && (claim.job || output.lineage),
  );
  for (const output of written) readReported(claim, output, draftFor(claimedName(claim, output)), names);
  const sql = analyser && analyseClaim(claim, analyser, names, draftFor);
  mentions.push(...(sql?.mentions ?? []));
  pairInputs(claim, written, drafts);

  // What a job's SQL hides can only be among the inputs that its event lists, so no gap here is unbounded.
  const gaps = [...(claim.gaps ?? []), ...(sql?.gaps ?? [])].map(({ unbounded: _, ...gap }) => gap);
  for (const draft of drafts.values()) {
    draft.gaps.push(...gaps);
    mentions.push(...draft.mentions(draft.heading.modeKnown === true && draft.heading.mode === "append"));
  }
  const outputs = [...drafts.values()].map((draft) => draft.finish());
  return {
    document: "",
    mentions,
    outputs,
    notes: [
      ...(drafts.size === 0 ? gaps.map((gap): Note => ({ type: "gap", gap })) : []),
      ...unreadCodeIn(claim, [...drafts.values()]),
    ],
    basis: analyser?.consultation.basis(mentions, outputs, []),
  };
}

/** A run that tells of no inputs may still read tables. Its code is all that shows which. */
function unreadCodeIn({ job, inputs }: Claim, drafts: readonly Draft[]): Note[] {
  if (!job || inputs.length > 0 || drafts.some((draft) => draft.inputs().length > 0)) return [];
  const { namespace, name, identifiers, sql } = job;
  return [identifiers, sql && findIdentifiersInText(sql.text, "text")].flatMap((each): Note[] =>
    each?.hashes ? [{ type: "unread-run", job: { namespace, name }, ...each }] : [],
  );
}

function startDraft({ job, ran }: Claim, name: Name): Draft {
  const { namespace, name: jobName } = job ?? name;
  return new Draft(
    { name },
    withoutBlanks({
      job: { namespace, name: jobName },
      parentJob: job?.parent,
      document: "",
      origin: ran ? "run" : "declared",
      mode: "append",
    }),
  );
}

function readReported(claim: Claim, output: ClaimedDataset, draft: Draft, names: ClaimedNames): void {
  const { lineage, lifecycle, partitioned } = output;
  const replaces = lifecycle === "CREATE" || lifecycle === "OVERWRITE" || lifecycle === "TRUNCATE";
  const mode = lineage?.mode ?? (replaces && !partitioned ? "overwrite" : undefined);
  if (mode) draft.heading = { ...draft.heading, mode, modeKnown: true };
  if (!lineage) return;
  if (lineage.traits) draft.heading = { ...draft.heading, traits: lineage.traits };
  draft.add(lineage, ({ namespace, dataset }) =>
    dataset === null
      ? undefined
      : { name: names.cited(nameIn({ namespace, name: dataset }, claim.environment)) },
  );
  if (!lineage.reads) draft.assumeReads();
  if (lineage.complete) return;
  for (const { use, edges } of draft.inputs()) {
    if (edges.some(({ from, subtype }) => from === null || subtype === "OPAQUE")) continue;
    draft.addEdge(use, { from: null, to: null, type: "INDIRECT", subtype: "ROWS", certainty: "exact" });
  }
}

/** Each output lists the others, which costs the square of their number. */
const MOST_SIBLINGS = 200;

/** Where nothing finer is known, every input may reach every output. */
function pairInputs(claim: Claim, written: readonly ClaimedDataset[], drafts: Map<string, Draft>): void {
  const inputs = claim.inputs.map((input) => claimedName(claim, input));
  const cited = new Set(
    [...drafts.values()].flatMap((draft) => draft.inputs().map(({ name }) => nameKey(name))),
  );
  const outputs = written.map((output) => claimedName(claim, output));
  const open = written.flatMap((output) =>
    output.lineage?.complete ? [] : (drafts.get(nameKey(claimedName(claim, output))) ?? []),
  );
  const untraced = unique(open).filter((draft) => draft.inputs().length === 0);
  const traced = unique(open).filter((draft) => draft.inputs().length > 0);
  const connect = (sources: readonly Name[], targets: readonly Draft[]): Name | undefined => {
    const junction = needsJunction(sources.length, targets.length)
      ? startJunction(claim, targets)
      : undefined;
    for (const draft of junction ? [junction] : targets)
      for (const name of sources) draft.addOpaque({ name });
    if (!junction) return undefined;
    drafts.set(nameKey(junction.output.name), junction);
    for (const draft of targets) draft.addOpaque(junction.output);
    return junction.output.name;
  };
  connect(
    inputs.filter((input) => !cited.has(nameKey(input))),
    traced,
  );
  const junction = connect(inputs, untraced);

  for (const draft of untraced) {
    if (inputs.length === 0) draft.heading = { ...draft.heading, silent: true };
    else if (outputs.length > 1) {
      const own = nameKey(draft.output.name);
      // That there are any is what lets a child run's report explain its parent's.
      const some = junction ? [junction] : outputs.length > MOST_SIBLINGS ? outputs.slice(0, 2) : outputs;
      draft.heading = { ...draft.heading, siblings: some.filter((other) => nameKey(other) !== own) };
    }
  }
}

function startJunction(claim: Claim, targets: readonly Draft[]): Draft | undefined {
  if (!claim.job) return undefined;
  const name = nameIn(
    junctionName(
      claim.job,
      targets.map(({ output }) => output.name),
    ),
    claim.environment,
  );
  return new Draft({ name, kind: "query" }, startDraft(claim, name).heading);
}

function mentionsOf(claim: Claim, dataset: ClaimedDataset, isOutput: boolean): Mention[] {
  const name = claimedName(claim, dataset);
  const { kind, labels, columns, partial, owners, tier, tags, description, lifecycle, previousName } =
    dataset;
  const report = withoutBlanks({
    type: "report" as const,
    name,
    ...{ kind, labels, owners, tier, tags, description },
    freshWithinSeconds: dataset.freshWithinSeconds,
    schema: columns && lifecycle !== "DROP" ? withoutBlanks({ columns, partial }) : undefined,
    documentedColumns: dataset.documentedColumns,
    lifecycle: isOutput ? lifecycle : undefined,
    planned: (isOutput && claim.ran) || undefined,
  });
  const symlinks = uniqueBy(dataset.symlinks ?? [], (link) => nameKey(nameIn(link))).flatMap((link) => {
    // A topic's "table" is only what one job calls it.
    const kindOfOwn = kindOfNamespace(name.namespace);
    const isRespelled = kindOfOwn === undefined && link.namespace === name.namespace;
    const isBetterName = link.type === "TABLE" && (kindOfOwn === "file" || isRespelled);
    return linkMentions(nameIn(link, name.environment), name, isBetterName ? "table" : undefined);
  });
  const rename = previousName ? linkMentions(name, nameIn(previousName, name.environment), "rename") : [];
  return [report, ...symlinks, ...rename, ...labelMentions(name, labels)];
}
