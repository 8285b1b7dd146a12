import { filesOf, type Pipeline } from "../truth/pipeline.js";
import type { Random } from "../truth/random.js";
import { nodesOf, render, type Sql } from "../truth/sql.js";

/** Pairs of what a careless hand might swap. */
const SLIPS: [RegExp, string][] = [
  [/\bleft join\b/g, "join"],
  [/(?<!left |right |full |cross |natural |semi |anti )\bjoin\b/g, "left join"],
  [/\bfull join\b/g, "right join"],
  [/\bunion all\b/g, "union"],
  [/\bunion(?! all)\b/g, "union all"],
  [/\bexcept\b/g, "intersect"],
  [/\bselect(?! distinct)\b/g, "select distinct"],
  [/\bdistinct\b(?! on| from)/g, ""],
  [/\bdesc\b/g, "asc"],
  [/\bmax\(/g, "min("],
  [/\bsum\(/g, "max("],
  [/\brank\(/g, "dense_rank("],
  [/ and /g, " or "],
  [/ or /g, " and "],
  [/\bnot /g, ""],
  [/ [<>]=? /g, " = "],
  [/ = /g, " <> "],
  [/ \+ /g, " - "],
  [/\b\d\b/g, "3"],
  [/\b[a-h]\b/g, "k"],
  [/\b(k|id)\b/g, "a"],
  [/\bx\d+\b/g, "renamed"],
  [/\bnulls (first|last)\b/g, ""],
  [/\bpreceding\b/g, "following"],
];

type Edit = (random: Random, job: Sql) => Sql | undefined;

const pickNode = (random: Random, job: Sql, fits) =>
  random.pick([...nodesOf(job)].filter(([node]) => fits(node)));
const isList = (node) => node.separator !== undefined && !node.whole && node.parts.length > 1;

const slip: Edit = (random, job) => {
  const text = render(job);
  const places = random.pick(
    SLIPS.map(([pattern, to]) => [...text.matchAll(pattern)].map((match) => ({ match, to }))).filter(
      ({ length }) => length > 0,
    ),
  );
  if (!places) return undefined;
  const { match, to } = random.pick(places);
  return text.slice(0, match.index) + to + text.slice(match.index + match[0].length);
};

const EDITS: Record<string, Edit> = {
  "a word changed": slip,
  "another word changed": slip,
  "a clause taken out"(random, job) {
    return pickNode(random, job, (node) => node.optional)?.[1]("");
  },
  "an item taken out"(random, job) {
    const [node, replace] = pickNode(random, job, isList) ?? [];
    return replace?.({ ...node, parts: node.parts.toSpliced(random.int(0, node.parts.length - 1), 1) });
  },
  "an item added"(random, job) {
    const [node, replace] = pickNode(random, job, (each) => each.separator === ", " && !each.whole) ?? [];
    return replace?.({
      ...node,
      parts: node.parts.toSpliced(
        random.int(0, node.parts.length),
        0,
        `1 as ${random.pick(["a", "k", "extra"])}`,
      ),
    });
  },
  "items reordered"(random, job) {
    const [node, replace] = pickNode(random, job, isList) ?? [];
    return replace?.({ ...node, parts: random.shuffle(node.parts) });
  },
  "one part put for another"(random, job) {
    const [node, replace] = pickNode(random, job, ({ role }) => role) ?? [];
    return replace?.(pickNode(random, job, ({ role }) => role === node.role)[0]);
  },
};

/** Changes one job, in a way that may or may not be valid SQL. */
export function editOf(random: Random, pipeline: Pipeline) {
  // Early jobs have the most downstream of them.
  const index = Math.min(...random.times(2, 2, () => random.int(0, pipeline.steps.length - 1)));
  const step = pipeline.steps[index];
  const [kind, edit] = random.pick(Object.entries(EDITS));
  const job = edit(random, step.job);
  if (job === undefined || render(job) === render(step.job)) return undefined;
  return {
    kind,
    step: step.name,
    pipeline: { ...pipeline, steps: pipeline.steps.with(index, { ...step, job }) },
  };
}

const KEYWORDS = /\b(select|from|where|group by|order by|join|union|case|when|create|insert into)\b/g;
const WHOLE_QUERY = /^((?:drop table if exists \w+;\n)?create (?:table|view) \w+ as )([^;]*);$/s;

const REFACTORS: ((random: Random, text: string) => string)[] = [
  (_, text) => text.replace(KEYWORDS, (word) => `\n  ${word.toUpperCase()}`),
  (_, text) => `-- Why this is here.\n${text.replaceAll(", ", " /* next */ , ")}`,
  // The generator calls its aliases and CTEs by a letter and a number.
  (_, text) => text.replace(/\b([rqw]\d+)\b/g, "other_$1"),
  (_, text) => text.replace(WHOLE_QUERY, "$1with extracted as ($2) select * from extracted;"),
  (_, text) => text.replace(WHOLE_QUERY, "$1select wrapped.* from ($2) as wrapped;"),
  (_, text) =>
    text.replace(
      /^(create (?:table|view) \w+ as )(select [^;]*?\b(?:from|join) )([st]\d+)( (?:as )?[a-z]\d+\b[^;]*;)$/s,
      "$1with lifted as (select * from $3) $2lifted$4",
    ),
];

/** Rewrites every job with no change of meaning, and moves the files. */
export function refactorOf(random: Random, pipeline: Pipeline) {
  const steps = pipeline.steps.map((step) => ({
    ...step,
    job: REFACTORS.toReversed().reduce(
      (text, rewrite) => (random.chance(0.5) ? rewrite(random, text) : text),
      render(step.job),
    ),
  }));
  const refactored = { ...pipeline, steps };
  const files = filesOf(refactored).map(([path, text]) => [
    random.chance(0.3) ? `moved/${path}` : path,
    text,
  ]);
  return { pipeline: refactored, files: Object.fromEntries(files) };
}
