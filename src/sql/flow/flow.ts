import type { Span } from "../tree/expression.js";
import { hashInAnyOrder, hashInOrder, hashText, mix } from "./hash.js";
import type { Relation } from "./relation.js";
import type { Source } from "./source.js";

/** What a flow does to all that is beneath it. Those from `rows` to `opaque` are indirect. */
export const Role = {
  copy: 0,
  transform: 1,
  aggregate: 2,
  /** A transformation that hides its input. */
  mask: 3,
  /** An aggregation that hides its input. */
  count: 4,
  rows: 5,
  join: 6,
  filter: 7,
  groupBy: 8,
  sort: 9,
  window: 10,
  conditional: 11,
  opaque: 12,
  /** A copy that may not be real. */
  possible: 13,
} as const;
export type Role = (typeof Role)[keyof typeof Role];

export function isIndirect(role: number): boolean {
  return role >= Role.rows && role <= Role.opaque;
}

/** How much a flow hides of the values beneath it: a position in `EXPOSURES`. */
export const Veil = { none: 0, unknown: 1, hashed: 2, aggregated: 3, influence: 4 } as const;
export type Veil = (typeof Veil)[keyof typeof Veil];

/** How well a place explains an edge: an expression is better than a bare name, and that than a star. */
export const SiteRank = { none: 0, star: 1, name: 2, expression: 3 } as const;
export type SiteRank = (typeof SiteRank)[keyof typeof SiteRank];

/**
 * Where a value, or a set of rows, comes from. Flows share their parts, so a CTE costs the same however
 * often it is used. Recursion and loops make cycles.
 */
export class Flow {
  /** Set on leaves only. */
  source: Source | undefined = undefined;
  /** The fields of the value, or of its elements, when they were put together in this script. */
  shape: Relation | undefined = undefined;
  /** A field of this value comes from the same field of its parts. */
  keepsFields = false;
  /** The fields taken from it so far. */
  fields: Map<string, FieldOfFlow> | undefined = undefined;
  /** For rows that were only put in order: the same rows before that. */
  unsorted: Flow | undefined = undefined;
  site: Span | undefined = undefined;
  siteRank: SiteRank = SiteRank.none;
  veil: Veil = Veil.none;
  /** Scratch space of `trace`. */
  visit = 0;
  visitedAs = 0;
  visitedBehind: Veil = Veil.none;

  constructor(
    readonly role: Role,
    readonly parts: Flow[],
    /** Equal for equal logic, wherever and however it is written. */
    readonly hash: number,
  ) {}

  behind(veil: Veil): this {
    this.veil = veil;
    return this;
  }

  at(site: Span, rank: SiteRank = SiteRank.expression): this {
    this.site = site;
    this.siteRank = rank;
    return this;
  }
}

export interface FieldOfFlow {
  readonly flow: Flow;
  /** Takes the same field from a part that is added later. */
  readonly select: (part: Flow) => Flow;
}

export const NO_PARTS: Flow[] = [];
export const NOTHING = new Flow(Role.copy, NO_PARTS, 0);

export function constant(text: string): Flow {
  return new Flow(Role.copy, NO_PARTS, hashText(text));
}

/** The result of an operation, named by `label`, on its parts. */
export function computed(role: Role, label: string, parts: Flow[]): Flow {
  return new Flow(role, parts, hashInOrder(hashText(label), parts));
}

/** Like `computed`, for a result that is one of its parts or a collection of them, and so has their fields. */
export function carried(role: Role, label: string, parts: Flow[]): Flow {
  return keepingFields(computed(role, label, parts));
}

function keepingFields(flow: Flow): Flow {
  flow.keepsFields = true;
  for (const part of flow.parts) {
    if (part.shape && !isIndirect(part.role)) {
      flow.shape = part.shape;
      break;
    }
  }
  return flow;
}

/** The same value in a new node, which can have its own place, hash or further parts. */
export function copyOf(flow: Flow, hash = flow.hash): Flow {
  return keepingFields(new Flow(Role.copy, [flow], hash));
}

/** A value that may be any of these. */
export function anyOf(flows: Flow[]): Flow {
  return flows.length === 1 && flows[0] ? flows[0] : carried(Role.copy, "any of", flows);
}

export function possibly(flow: Flow): Flow {
  return keepingFields(new Flow(Role.possible, [flow], flow.hash));
}

/** A value that also depends on something that supplies none of it. */
export function influenced(value: Flow, influence: Flow): Flow {
  return carried(Role.copy, "influenced", [value, influence]);
}

/** Filters and join conditions hash alike, as do their orders, since they choose the same rows. */
export function influence(role: Role, flow: Flow): Flow {
  const family = role === Role.join ? Role.filter : role;
  return new Flow(role, [flow], mix(family, flow.hash));
}

/** Rows that all of these decide together, in any order. */
export function rowsFrom(parts: Flow[]): Flow {
  return new Flow(Role.rows, parts, hashInAnyOrder(parts));
}

/** Rows after a step that does not commute with filters and joins, such as grouping or a limit. */
export function rowsAfter(step: string, parts: Flow[]): Flow {
  return new Flow(Role.rows, parts, mix(hashText(step), hashInAnyOrder(parts)));
}

// Walking down a tree, as in `node = node.child`, would otherwise name fields without end.
const DEEPEST_FIELD = 4;

/** Closes a cycle: gives one more part to a flow that others may already use. */
export function feedBack(flow: Flow, part: Flow, depth = 0): void {
  flow.parts.push(part);
  if (!flow.fields || depth === DEEPEST_FIELD) return;
  for (const field of [...flow.fields.values()]) feedBack(field.flow, field.select(part), depth + 1);
}
