import { resolve } from "node:path";
import { type Compared, compare, ghostsOf } from "../../analysis/change/compare.js";
import { Renames } from "../../analysis/change/renames.js";
import type { Revision } from "../../analysis/change/types.js";
import { jobKey, Version } from "../../analysis/change/version.js";
import { decide } from "../../analysis/gate/decide.js";
import type { ExternalLineage } from "../../analysis/gate/external-lineage.js";
import { isOwnJob, observationsOf } from "../../analysis/gate/outside.js";
import type { Check } from "../../analysis/gate/types.js";
import { Stewards } from "../../analysis/stewardship.js";
import { isWithin } from "../../graph/names.js";
import { KnockonError } from "../../model/errors.js";
import type { DatasetRecord } from "../../model/graph.js";
import { stemOf } from "../../model/knowledge/names.js";
import type { CheckRecord } from "../../model/trust.js";
import type { ReadDocument } from "../../store/write/documents.js";
import { needed, text } from "../common-parameters.js";
import type { Call } from "../contract.js";
import { checkInput } from "../parameters.js";
import { withCatalogsOf, withoutGhosts } from "./catalogs.js";
import { askForExternalLineage, namesInAnswer } from "./external-lineage.js";
import { classifyFiles } from "./file-classes.js";
import type { CheckOptions } from "./operations.js";
import { withRecordedSignOffs } from "./recorded-sign-offs.js";
import { revisionOf } from "./revision.js";
import type { Footprint } from "./scope/footprints.js";
import { Scope } from "./scope/scope.js";
import { type Derived, ScratchStore } from "./scratch-store.js";
import { type Sides, withSides } from "./sides.js";
import { findUnreadCodeIn, namesToLookUp, unreadableFiles } from "./unread-files.js";

const PARAMETERS = {
  base: needed("a git ref, a folder or a dbt manifest to compare with"),
  path: text("the new code"),
  dialect: text("the SQL dialect"),
  target: text("the dbt target"),
  vars: text("dbt variables"),
  record: { type: "flag", description: "keep a record of it" },
} as const;

/** Below this many jobs, to choose among them costs more than it saves. */
const FEWEST_TO_NARROW = 60;
/** A scope that turns out too narrow this often gives way to the whole project. */
const MOST_ATTEMPTS = 3;

export async function check(
  call: Call,
  cwd: string,
  options: CheckOptions,
  fewestToNarrow = FEWEST_TO_NARROW,
): Promise<Check> {
  // The vars may be a mapping, and are checked where they are read.
  checkInput(PARAMETERS, { ...options, vars: undefined });
  const unsigned = await withSides(cwd, options, async (read) => {
    const [before, after] = [
      withCatalogsOf(read.before, read.after),
      withCatalogsOf(read.after, read.before),
    ];
    const sides = { ...read, before, after };
    const narrow = await Scope.choose(sides, fewestToNarrow);
    for (let attempt = 1; ; attempt++) {
      const scope = attempt <= MOST_ATTEMPTS ? narrow : new Scope();
      const result = await ScratchStore.use((scratch) =>
        judge({ scratch, scope, sides, call, fewestToNarrow }),
      );
      if (result !== WIDENED) return result;
    }
  });
  if (options.record) await call("recordCheck", { digest: unsigned.digest, breaking: breakingIn(unsigned) });
  return withRecordedSignOffs(unsigned, call, resolve(cwd, options.path ?? "."));
}

/** The edits from which a path leads to a consumer that breaks. */
function breakingIn({ changes, affected }: Check): CheckRecord["breaking"] {
  const starts = affected.flatMap(({ effect, path }) => (effect === "breaks" ? (path[0]?.from ?? []) : []));
  return changes
    .filter(({ change }) => change === "drop" || change === "rename" || change === "type")
    .filter((edit) =>
      starts.some(
        ({ dataset, column }) =>
          dataset === edit.dataset &&
          (edit.column === null || column === null || isWithin(column, edit.column)),
      ),
    )
    .map(({ dataset, column }) => ({ dataset, column }));
}

interface Attempt {
  readonly scratch: ScratchStore;
  readonly scope: Scope;
  readonly sides: Sides;
  readonly call: Call;
  readonly fewestToNarrow: number;
}

/** The comparison has shown that code outside the scope matters. It is in the scope now, and the check starts again. */
const WIDENED = "widened";

async function judge({
  scratch,
  scope,
  sides,
  call,
  fewestToNarrow,
}: Attempt): Promise<Check | typeof WIDENED> {
  const read = <T>(documents: readonly ReadDocument[], use: (version: Version) => Promise<T>): Promise<T> =>
    scratch.store.read({}, async (graph) => use(Version.load(graph, scratch.code(documents), isOwnJob)));
  for (let left = -1; left !== scope.omittedCount; ) {
    left = scope.omittedCount;
    await scratch.become(scope.narrow(sides.before));
    scope.includeReadersOfOpenTables(scratch.derived().values());
  }
  const before = scratch.derived();
  const omitted = scope.omitted();
  const unanalysed = omitted.map(({ derived }) => derived);
  const hasReadableSql = omitted.some(({ outline, names }) => outline && names.length > 0);
  if (!hasReadableSql) refuseUnparsed([...before.values(), ...unanalysed], sides.base.name);
  const activity = { ...sides.events, fewestToNarrow };

  // The base's snapshot stays open while the store moves on to the new code.
  return read(sides.before, async (base) => {
    const renames = new Renames();
    const { omittedCount } = scope;
    let documents = sides.after;
    let renamed = new Set<string>();
    let external: Awaited<ReturnType<typeof askForExternalLineage>> | undefined;
    const advance = async (compared: Compared): Promise<Check | typeof WIDENED | undefined> => {
      const ghosts = ghostsOf(compared);
      documents = withoutGhosts(documents, ghosts);
      renamed = new Set((await renames.learn(compared)).map(stemOf));
      if (ghosts.length + renamed.size > 0) return undefined;

      const head = scratch.derived();
      const revision = revisionOf(
        { base: before, head, omitted: unanalysed, unseen: sides.unseen },
        compared,
      );
      if (!external) {
        external = await askForExternalLineage(
          compared,
          revision,
          call,
          activity,
          namesToLookUp(sides.files),
        );
        widenScope(scope, compared, revision, external);
        if (scope.omittedCount < omittedCount) return WIDENED;
        const observations = external.flatMap((each) => observationsOf(each, compared.pairs));
        if (observations.some(({ type }) => type !== "alias")) {
          documents = [...documents, { path: "\0outside", format: "outside", fingerprint: "", observations }];
          return undefined;
        }
      }
      const unread = [
        ...revision.unread,
        ...unreadableFiles(sides.files, compared.pairs, external, [...before.values()]),
      ];
      const decided = await decide({
        ...compared,
        revision: { ...revision, unread },
        external,
        policy: sides.policy,
        findUnreadCode: findUnreadCodeIn(sides, external),
      });
      return {
        verdict: "block",
        base: sides.base,
        ...(sides.folder && { folder: sides.folder }),
        ...decided,
        digest: sides.literals.bindDigest(decided.digest),
        files: classifyFiles(sides.files, decided, unread, [...before.values(), ...head.values()], omitted),
        signOffs: [],
        awaiting: [],
        notices: [...sides.notices, ...unguarded(compared.pairs.head, omitted)],
      };
    };
    // Each round learns a rename or strikes a column from a catalog, and there are only so many of either.
    for (;;) {
      await scratch.become(scope.narrow(documents), renames, renamed);
      const result = await read(documents, async (head) => advance(await compare(base, head, renames)));
      if (result) return result;
    }
  });
}

/** Takes in the code that only a comparison shows to matter. */
function widenScope(
  scope: Scope,
  { pairs }: Compared,
  revision: Revision,
  external: readonly ExternalLineage[],
): void {
  // A job outside the repository may read a changed table, and fill one that other code here reads.
  const { downstream, upstream } = namesInAnswer(external, (name) => scope.reaches(stemOf(name)));
  scope.reach(downstream.map(stemOf));
  scope.need(upstream.map(stemOf));
  // An edit that names an unknown column is no fault if other code of the base names that column too.
  const doubted = pairs.head.shapes
    .flatMap(({ jobs }) => jobs)
    .filter(
      ({ job, gaps }) =>
        gaps.some(({ code }) => code === "unknown-column") && revision.editedJobs.has(jobKey(job)),
    )
    .flatMap(({ inputs, output }) => [...inputs, output].flatMap((id) => pairs.head.withId(id) ?? []));
  scope.includeReaders(doubted.map(({ record }) => stemOf(record.name)));
}

/** One idle rule may be for a consumer outside the repository. If all are idle, the gate guards nothing here. */
function unguarded({ code, shapes }: Version, omitted: readonly Footprint[]): string[] {
  const rules = code.observations.filter((each) => each.type === "rule").filter(({ tier }) => tier);
  if (rules.length === 0) return [];
  const others = omitted.flatMap(({ names, derived: { fact } }) => {
    const labels = (fact.subject.type === "dataset" && fact.subject.labels) || [];
    return names.map(
      ({ namespace, name }): DatasetRecord => ({
        id: 0,
        namespace,
        name,
        labels,
        kind: "table",
        aliases: [],
        columns: [],
        partial: true,
      }),
    );
  });
  const idle = new Stewards(rules, []).idleRules([...shapes.map(({ record }) => record), ...others]);
  return idle.length < rules.length ? [] : idle.map(({ message, fix }) => `${message} ${fix}`);
}

/** One statement that cannot be read is a blind spot. A base with nothing else leaves nothing to compare. */
function refuseUnparsed(derived: readonly Derived[], base: string): void {
  const findings = derived.flatMap(({ fact, finding }) =>
    fact.subject.type === "job" && fact.subject.sql ? finding : [],
  );
  const recipes = findings.flatMap(({ outputs }) => outputs.map(({ recipe }) => recipe));
  const gaps = [
    ...recipes.flatMap((recipe) => recipe.gaps),
    ...findings.flatMap(({ notes }) => notes.flatMap((note) => (note.type === "gap" ? note.gap : []))),
  ];
  const unread = gaps.find(({ code }) => code === "syntax");
  const isAnyRead =
    recipes.some((recipe) => !recipe.gaps.some(({ code }) => code === "syntax")) ||
    findings.some(({ mentions }) =>
      mentions.some(
        (each) => each.type === "ddl" && each.ddl.action === "define" && each.ddl.schema.columns.length > 0,
      ),
    );
  if (!unread || isAnyRead) return;
  const place = unread.at ? `${unread.at.file}:${unread.at.line}: ` : "";
  throw new KnockonError(
    "unparsed-base",
    `None of the SQL of the base ${base} can be read (${place}${unread.message.replace(/\.$/, "")}).`,
    "Pass the right --dialect, or give a base whose SQL is sound.",
  );
}
