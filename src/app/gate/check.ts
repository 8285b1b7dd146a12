import { resolve } from "node:path";
import { type Compared, compare, ghostsOf } from "../../analysis/change/compare.js";
import { Renames } from "../../analysis/change/renames.js";
import { Version } from "../../analysis/change/version.js";
import { decide } from "../../analysis/gate/decide.js";
import { isOwnJob, observationsOf } from "../../analysis/gate/outside.js";
import type { Check } from "../../analysis/gate/types.js";
import { Stewards } from "../../analysis/stewardship.js";
import { isWithin } from "../../graph/names.js";
import { GraphReader } from "../../graph/reader.js";
import { KnockonError } from "../../model/errors.js";
import { stemOf } from "../../model/knowledge/names.js";
import type { CheckRecord } from "../../model/trust.js";
import { openStore } from "../../store/open.js";
import { needed, text } from "../common-parameters.js";
import type { Call } from "../contract.js";
import { checkInput } from "../parameters.js";
import { lookAround } from "./around.js";
import { withCatalogsOf, withoutGhosts } from "./catalogs.js";
import { classifyFiles } from "./file-classes.js";
import type { CheckOptions } from "./operations.js";
import { withRecordedSignOffs } from "./recorded-sign-offs.js";
import { revisionOf } from "./revision.js";
import { type Derived, ScratchStore } from "./scratch-store.js";
import { type Sides, withSides } from "./sides.js";
import { namesToLookUp, unreadableFiles, unreadCodeAround } from "./unread-files.js";

const PARAMETERS = {
  base: needed("a git ref, a folder or a dbt manifest to compare with"),
  path: text("the new code"),
  dialect: text("the SQL dialect"),
  target: text("the dbt target"),
  vars: text("dbt variables"),
  record: { type: "flag", description: "keep a record of it" },
} as const;

export async function check(call: Call, cwd: string, options: CheckOptions): Promise<Check> {
  // The vars may be a mapping, and are checked where they are read.
  checkInput(PARAMETERS, { ...options, vars: undefined });
  const unsigned = await withSides(cwd, options, async (sides) => {
    const store = await openStore(":memory:");
    try {
      return await judge(new ScratchStore(store), sides, call);
    } finally {
      await store.close();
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

async function judge(scratch: ScratchStore, sides: Sides, call: Call): Promise<Check> {
  const read = <T>(use: (version: Version) => Promise<T>): Promise<T> =>
    scratch.store.read({}, async (graph) =>
      use(await Version.load(new GraphReader(graph), scratch.code(), isOwnJob)),
    );
  await scratch.become(withCatalogsOf(sides.before, sides.after));
  const before = scratch.derived();
  refuseUnparsed([...before.values()], sides.base.name);

  // The base's snapshot stays open while the store moves on to the new code.
  return read(async (base) => {
    const renames = new Renames();
    let documents = withCatalogsOf(sides.after, sides.before);
    let renamed = new Set<string>();
    let around: Awaited<ReturnType<typeof lookAround>> | undefined;
    const advance = async (compared: Compared): Promise<Check | undefined> => {
      const ghosts = ghostsOf(compared);
      documents = withoutGhosts(documents, ghosts);
      renamed = new Set((await renames.learn(compared)).map(stemOf));
      if (ghosts.length + renamed.size > 0) return undefined;

      const revision = revisionOf(before, scratch.derived(), sides.unseen, compared);
      if (!around) {
        around = await lookAround(compared, revision, call, sides.events, namesToLookUp(sides.files));
        const observations = around.flatMap((each) => observationsOf(each, compared.pairs));
        if (observations.some(({ type }) => type !== "alias")) {
          documents.push({ path: "\0outside", format: "outside", fingerprint: "", observations });
          return undefined;
        }
      }
      const unread = [
        ...revision.unread,
        ...unreadableFiles(sides.files, compared.pairs, around, [...before.values()]),
      ];
      const decided = await decide({
        ...compared,
        revision: { ...revision, unread },
        around,
        policy: sides.policy,
        findUnreadCode: unreadCodeAround(sides, around),
      });
      const facts = [...before.values(), ...scratch.derived().values()];
      return {
        verdict: "block",
        base: sides.base,
        ...(sides.folder && { folder: sides.folder }),
        ...decided,
        digest: sides.literals.bindDigest(decided.digest),
        files: classifyFiles(sides.files, decided, unread, facts),
        signOffs: [],
        awaiting: [],
        notices: [...sides.notices, ...unguarded(compared.pairs.head)],
      };
    };
    // Each round learns a rename or strikes a column from a catalog, and there are only so many of either.
    for (;;) {
      await scratch.become(documents, renames, renamed);
      const result = await read(async (head) => advance(await compare(base, head, renames)));
      if (result) return result;
    }
  });
}

/** One idle rule may be for a consumer outside the repository. If all are idle, the gate guards nothing here. */
function unguarded({ code, shapes }: Version): string[] {
  const rules = code.observations.filter((each) => each.type === "rule").filter(({ tier }) => tier);
  const idle = new Stewards(rules, []).idleRules(shapes.map(({ record }) => record));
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
