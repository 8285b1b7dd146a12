import type { Contract } from "../contract.js";
import type { Column, DatasetKind, TableSchema } from "../dataset.js";
import type { Place } from "../lineage.js";
import type { Stewardship } from "../observation.js";
import type { DialectName } from "../platform.js";
import type { Lifecycle } from "../run.js";
import type { StatedUsage } from "../usage.js";
import { ensure, unique } from "./collections.js";
import { digestText } from "./digest.js";
import { type Name, stemOf } from "./names.js";

/** A job reads or writes the dataset. */
export interface UseMention {
  readonly type: "use";
  readonly name: Name;
  readonly written?: boolean;
  /** It writes to a table that it does not define. */
  readonly extra?: boolean;
  /** It fills the table from files or constants, and not from other tables. */
  readonly loaded?: boolean;
  readonly kind?: DatasetKind;
  /** The name comes from SQL in this dialect, so its case is already as the platform keeps it. */
  readonly dialect?: DialectName;
  /** The job reaches it through a connection of its own, so it may be a table of another namespace. */
  readonly borrowed?: boolean;
  /** The job reads it, and has the trait `valuesOnly`. */
  readonly valuesOnly?: boolean;
  /** Tables of the same stem that are made from this one, and so cannot be this one. */
  readonly feeds?: readonly string[];
}

/** Columns that a job reads or writes. */
export interface ColumnsMention {
  readonly type: "columns";
  readonly name: Name;
  readonly columns: readonly string[];
}

export interface Profile extends Stewardship {
  readonly kind?: DatasetKind;
  readonly labels?: readonly string[];
  readonly schema?: TableSchema;
  readonly documentedColumns?: readonly Column[];
  readonly uniqueKeys?: readonly (readonly string[])[];
  readonly meta?: Readonly<Record<string, unknown>>;
  readonly usage?: StatedUsage;
  readonly contract?: Contract;
  readonly at?: Place;
}

/** A document describes the dataset. */
export interface ProfileMention extends Profile {
  readonly type: "profile";
  readonly served?: boolean;
  readonly name: Name;
  readonly document: string;
}

/** An event describes the dataset. The latest one counts. */
export interface ReportMention extends Profile {
  readonly type: "report";
  readonly name: Name;
  /** It describes a run's output, so it is only a plan until that run succeeds. */
  readonly planned?: boolean;
  /** Its schema is what the event's SQL implies, and so cannot replace one that an event states. */
  readonly inferred?: boolean;
  readonly lifecycle?: Lifecycle;
  /** A logged ALTER dropped or added this column. */
  readonly altered?: { readonly column: string; readonly dropped: boolean };
}

export type Ddl =
  | {
      readonly action: "define";
      readonly kind: DatasetKind;
      readonly schema: TableSchema;
      readonly description?: string;
      /** Keys that hold while nothing else writes to the table. */
      readonly inferredKeys?: readonly (readonly string[])[];
    }
  | { readonly action: "addColumn" | "retypeColumn"; readonly column: Column }
  | { readonly action: "dropColumn"; readonly column: string }
  | { readonly action: "renameColumn"; readonly column: string; readonly to: string }
  | { readonly action: "addKey"; readonly columns: readonly string[] }
  | { readonly action: "drop" };

/** Scanned SQL shapes the table. */
export interface DdlMention {
  readonly type: "ddl";
  readonly name: Name;
  readonly ddl: Ddl;
  readonly dialect: DialectName;
  readonly document: string;
  /** Its rank among the script's changes. */
  readonly step: number;
  readonly at: Place;
}

/** `name` and `other` are one dataset. Each link is mentioned from both of its ends. */
export interface LinkMention {
  readonly type: "link";
  readonly name: Name;
  readonly other: Name;
  /** Why `name` is the better one to show, if it is. */
  readonly shown?: "alias" | "rename" | "table";
}

/** Files a dataset under the stem of one of its labels. */
export interface LabelMention {
  readonly type: "label";
  readonly name: Name;
  readonly label: string;
}

export interface RoutineMention {
  readonly type: "routine";
  readonly name: Name;
  readonly text: string;
}

/** One thing that a fact says about one name. Many facts may say the same, and then share the mention. */
export type Mention =
  | UseMention
  | ColumnsMention
  | ProfileMention
  | ReportMention
  | DdlMention
  | LinkMention
  | LabelMention
  | RoutineMention;

/** When something was last said, and last said by a successful run. Milliseconds. */
export interface Seen {
  readonly seen: number;
  readonly confirmed?: number;
}

export interface SeenMention<Kind extends Mention = Mention> extends Seen {
  readonly id: string;
  readonly mention: Kind;
}

export function ofType<Type extends Mention["type"]>(
  mentions: readonly SeenMention[],
  type: Type,
): SeenMention<Extract<Mention, { type: Type }>>[] {
  return mentions.filter(
    (each): each is SeenMention<Extract<Mention, { type: Type }>> => each.mention.type === type,
  );
}

const encodings = new WeakMap<Mention, { readonly id: string; readonly body: string }>();

/** A mention's id is a hash of its content. */
export function encoded(mention: Mention): { readonly id: string; readonly body: string } {
  return ensure(encodings, mention, () => {
    const body = JSON.stringify(mention);
    return { id: digestText(body), body };
  });
}

/** The stem under which a mention is kept. */
export function filingStem(mention: Mention): string {
  return stemOf(mention.type === "label" ? mention.label : mention.name.name);
}

/** The stems that this mention ties into one family. */
export function stemsTiedBy(mention: Mention): string[] {
  if (mention.type === "use" || mention.type === "ddl") return [stemOf(mention.name.name)];
  const texts = [mention.name.name];
  if (mention.type === "link") texts.push(mention.other.name);
  if (mention.type === "label") texts.push(mention.label);
  if (mention.type === "profile" || mention.type === "report") texts.push(...(mention.labels ?? []));
  return unique(texts.map(stemOf));
}
