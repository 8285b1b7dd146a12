import type { Column, DatasetKind, TableSchema } from "../../model/dataset.js";
import type { DatasetRecord } from "../../model/graph.js";
import { compareText, unique, uniqueBy, withoutBlanks } from "../../model/knowledge/collections.js";
import type { Identity } from "../../model/knowledge/identity.js";
import { ofType, type Profile, type SeenMention } from "../../model/knowledge/mention.js";
import {
  dialectOfNamespace,
  hasSuffix,
  kindOfNamespace,
  type Name,
  nameKey,
} from "../../model/knowledge/names.js";
import {
  columnSpeller,
  ddlOf,
  profilesOf,
  reportsOf,
  seenSchemas,
  withoutDropped,
} from "../../model/knowledge/schema.js";
import { PLATFORMS } from "../../model/platform.js";

/** Where a declared name that matches nothing is shown. */
const UNPLACED = "declared";

/** An alias, a label or a DROP alone makes no dataset. */
export function exists({ mentions }: Identity): boolean {
  return mentions.some(({ mention }) =>
    mention.type === "ddl"
      ? mention.ddl.action !== "drop"
      : ["use", "profile", "report"].includes(mention.type),
  );
}

/** When a successful run or a dataset event last dropped it. */
export function droppedAt({ mentions }: Identity): number | undefined {
  const times = ofType(mentions, "report")
    .filter(({ mention }) => mention.lifecycle === "DROP")
    .flatMap(({ mention, seen, confirmed }) => (mention.planned ? confirmed : seen) ?? []);
  return times.length > 0 ? Math.max(...times) : undefined;
}

function isOnlyBorrowed(mentions: readonly SeenMention[]): boolean {
  return mentions.every(({ mention }) => mention.type === "use" && mention.borrowed);
}

/** The one that people chose, or the latest rename, or a table's before a path; and then the fullest. */
export function shownName({ names, mentions }: Identity, at: number): Name {
  const merit = (name: Name): number[] => {
    const own = mentions.filter(({ mention }) => nameKey(mention.name) === nameKey(name));
    const links = ofType(own, "link");
    const has = (...types: string[]): number =>
      Number(own.some(({ mention }) => types.includes(mention.type)));
    const renames = links.filter(({ mention, seen }) => mention.shown === "rename" && seen <= at);
    const renamedAt = renames.map(({ seen, confirmed }) => confirmed ?? seen);
    const isShown = (why: string): number => Number(links.some(({ mention }) => mention.shown === why));
    const aliasedAs = mentions.flatMap(({ mention }) =>
      mention.type === "link" && mention.shown === "alias" && !mention.name.namespace
        ? [mention.name.name]
        : [],
    );
    const dialect = dialectOfNamespace(name.namespace);
    const rule = dialect && PLATFORMS[dialect].tableCase;
    const isUsed = has("use", "profile", "report", "ddl");
    return [
      Number(name.namespace !== ""),
      isShown("alias") || Number(aliasedAs.some((suffix) => hasSuffix(name.name, suffix))),
      Math.max(0, ...renamedAt),
      isUsed || isShown("table"),
      Number(!isOnlyBorrowed(own)),
      Number(dialect !== undefined),
      isShown("table"),
      dialect || isShown("table") || !name.name.includes("/") ? name.name.split(".").length : 0,
      has("profile", "ddl"),
      Number(ofType(own, "use").some(({ mention }) => mention.written)),
      Number(name.name === (rule === "upper" ? name.name.toUpperCase() : name.name.toLowerCase())),
    ];
  };
  const [only] = names;
  if (only && names.length === 1) return only;
  const ranked = names.map((name) => ({ name, merit: merit(name) }));
  ranked.sort((left, right) => {
    const difference = right.merit.map((each, index) => each - (left.merit[index] ?? 0)).find(Boolean);
    return difference ?? compareText(nameKey(left.name), nameKey(right.name));
  });
  return ranked[0]?.name ?? { namespace: "", name: "" };
}

/** `used` holds the columns that jobs read or write, which are listed only when the schema is partial. */
export function describe(
  identity: Identity,
  schema: TableSchema | undefined,
  used: readonly SeenMention[],
  at: number,
): Omit<DatasetRecord, "id"> {
  const { mentions, names } = identity;
  const shown = shownName(identity, at);
  const definition = ddlOf(mentions).findLast(({ ddl }) => ddl.action === "define");
  const defined = definition?.ddl.action === "define" ? definition.ddl : undefined;
  const documents = profilesOf(mentions);
  const reports = reportsOf(mentions).map(({ mention }) => mention);
  // Each document has its say, but of events only the latest that speaks of a thing.
  const said = <Key extends keyof Profile>(key: Key): NonNullable<Profile[Key]>[] =>
    [...documents, reports.find((report) => report[key] !== undefined)].flatMap(
      (profile: Profile | undefined) => {
        const value = profile?.[key];
        return value ? [value] : [];
      },
    );
  const list = (key: "owners" | "tags"): string[] | undefined =>
    said(key).length > 0 ? unique(said(key).flat()) : undefined;

  const contracts = said("contract");
  const partial = !schema || schema.partial === true;
  const kind: DatasetKind =
    documents.find((profile) => profile.kind)?.kind ??
    defined?.kind ??
    said("kind")[0] ??
    ofType(mentions, "use").find(({ mention }) => mention.kind)?.mention.kind ??
    (shown.name.includes("/") || !isTableName(identity, shown)
      ? kindOfNamespace(shown.namespace)
      : undefined) ??
    "table";
  const others = names
    .filter((name) => name.namespace !== "")
    .map(({ namespace, name }) => ({ namespace, name }));
  return withoutBlanks({
    namespace: shown.namespace || (contracts[0]?.namespace ?? UNPLACED),
    name: shown.name,
    kind,
    labels: unique(said("labels").flat()),
    aliases: uniqueBy(
      [{ namespace: shown.namespace, name: shown.name }, ...sortedNames(others)],
      nameKey,
    ).slice(1),
    columns: withoutDropped(
      partial ? withUsedColumns(schema?.columns ?? [], used) : schema.columns,
      mentions,
    ),
    partial,
    borrowed: isOnlyBorrowed(mentions) || undefined,
    hasValuesOnlyReader:
      mentions.some(({ mention }) => mention.type === "use" && mention.valuesOnly) || undefined,
    owners: list("owners"),
    tier: said("tier")[0],
    tags: list("tags"),
    freshWithinSeconds: said("freshWithinSeconds").sort((left, right) => left - right)[0],
    contracts: contracts.length > 0 ? contracts : undefined,
    seenSchemas: contracts.length > 0 && shown.namespace ? seenSchemas(mentions) : undefined,
    description: said("description")[0] ?? defined?.description,
    environment: shown.environment ?? sortedNames(names).find((name) => name.environment)?.environment,
    meta:
      said("meta").length > 0
        ? said("meta").reduce((all, meta) =>
            Object.fromEntries([...Object.entries(meta), ...Object.entries(all)]),
          )
        : undefined,
    at: said("at")[0] ?? definition?.at ?? contracts[0]?.at,
  });
}

function isTableName({ mentions }: Identity, name: Name): boolean {
  return ofType(mentions, "link").some(
    ({ mention }) => mention.shown === "table" && nameKey(mention.name) === nameKey(name),
  );
}

function sortedNames<Each extends Name>(names: readonly Each[]): Each[] {
  return names.toSorted((left, right) => compareText(nameKey(left), nameKey(right)));
}

function withUsedColumns(known: readonly Column[], used: readonly SeenMention[]): Column[] {
  const lists = ofType(used, "columns").sort(
    (left, right) =>
      right.mention.columns.length - left.mention.columns.length || compareText(left.id, right.id),
  );
  const columns = [...known];
  for (const { mention } of lists) {
    const spell = columnSpeller(columns);
    const listed = new Set(columns.map(({ name }) => name));
    const roots = mention.columns.map((column) =>
      listed.has(spell(column)) ? column : column.replace(/(?<=\w)\.\w.*/s, ""),
    );
    for (const name of unique(roots.map(spell))) if (!listed.has(name)) columns.push({ name });
  }
  return columns;
}
