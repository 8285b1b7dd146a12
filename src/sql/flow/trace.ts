import type { Span } from "../tree/expression.js";
import { type Flow, Role, Veil } from "./flow.js";
import type { Source } from "./source.js";

/** One way in which a source reaches a value. */
export interface Hit {
  readonly source: Source;
  /** Never `possible`. */
  role: Role;
  possible: boolean;
  /** The least that any direct path hides. */
  veil?: Veil;
  site: Span | undefined;
  /** The next hit on the same source. */
  next: Hit | undefined;
}

const POSSIBLE = 16;
const ROLE_BITS = POSSIBLE - 1;
const ROWS = Role.rows;

function isMasking(role: number): boolean {
  return role === Role.mask || role === Role.count;
}

function isAggregating(role: number): boolean {
  return role === Role.aggregate || role === Role.count;
}

function directRole(transforms: boolean, aggregates: boolean, masks: boolean): Role {
  if (aggregates) return masks ? Role.count : Role.aggregate;
  if (masks) return Role.mask;
  return transforms ? Role.transform : Role.copy;
}

/** The outermost indirect role names the edge, but for `rows`, which yields to whatever decides those rows. */
function compose(outer: number, inner: number): number {
  if (outer > Role.rows) return outer;
  if (inner >= Role.rows) return inner;
  if (outer === Role.rows) return outer;
  return directRole(
    outer !== Role.copy || inner !== Role.copy,
    isAggregating(outer) || isAggregating(inner),
    isMasking(outer) || isMasking(inner),
  );
}

/** The state after each role, for each state before it. */
const NEXT_STATE = Uint8Array.from({ length: 2 * POSSIBLE * POSSIBLE }, (_, index) => {
  const state = index >> 4;
  const role = index & ROLE_BITS;
  return role === Role.possible ? state | POSSIBLE : (state & POSSIBLE) | compose(state & ROLE_BITS, role);
});

/** Work that is put off, since flows can be far deeper than the call stack. */
interface Pending {
  readonly flow: Flow;
  readonly state: number;
  readonly veil: Veil;
  readonly place: Flow | undefined;
}

const DEEPEST_RECURSION = 200;
let visit = 0;

/** Every source beneath a flow: at most one direct hit on each, and one for each indirect role. */
export function trace(root: Flow): Hit[] {
  visit++;
  const hits: Hit[] = [];
  const pending: Pending[] = [];
  descend(root, Role.copy, Veil.none, undefined, 0, hits, pending);
  for (let next = pending.pop(); next; next = pending.pop())
    descend(next.flow, next.state, next.veil, next.place, 0, hits, pending);
  return hits;
}

function descend(
  flow: Flow,
  outer: number,
  outerVeil: Veil,
  outerPlace: Flow | undefined,
  depth: number,
  hits: Hit[],
  pending: Pending[],
): void {
  const state = NEXT_STATE[(outer << 4) | flow.role] ?? 0;
  let veil = flow.veil > outerVeil ? flow.veil : outerVeil;
  if ((state & ROLE_BITS) >= ROWS) veil = Veil.influence;
  if (flow.visit !== visit) {
    flow.visit = visit;
    flow.visitedAs = 1 << state;
    flow.visitedBehind = veil;
  } else {
    if (veil < flow.visitedBehind) flow.visitedBehind = veil;
    else if (flow.visitedAs & (1 << state)) return;
    flow.visitedAs |= 1 << state;
  }

  // The innermost expression says most about a source, until a condition takes over.
  let place = outerPlace;
  if (
    flow.site &&
    (!place ||
      ((outer & ROLE_BITS) <= ROWS && (flow.siteRank >= place.siteRank || (state & ROLE_BITS) === ROWS)))
  ) {
    place = flow;
  }
  if (flow.source) record(hits, flow.source, state, veil, place?.site);
  const { parts } = flow;
  for (let index = 0; index < parts.length; index++) {
    const part = parts[index];
    if (!part || (part.parts.length === 0 && !part.source)) continue;
    if (depth < DEEPEST_RECURSION) descend(part, state, veil, place, depth + 1, hits, pending);
    else pending.push({ flow: part, state, veil, place });
  }
}

function record(hits: Hit[], source: Source, state: number, veil: Veil, site: Span | undefined): void {
  const possible = (state & POSSIBLE) !== 0;
  let role = (state & ROLE_BITS) as Role;
  if (source.column === null) role = Role.rows;
  else if (role === Role.rows) role = Role.filter;

  let last: Hit | undefined;
  for (let hit = source.visit === visit ? hits[source.firstHit] : undefined; hit; hit = hit.next) {
    last = hit;
    if (hit.role !== role && (hit.role >= Role.rows || role >= Role.rows)) continue;
    hit.possible &&= possible;
    if (veil < (hit.veil ?? Veil.none)) {
      // The place to cite is where the value shows.
      hit.veil = veil;
      hit.site = site;
    }
    if (hit.role !== role) {
      // One path that shows the value is enough to undo the masking on another.
      const masks = isMasking(hit.role) && isMasking(role);
      if (hit.role === Role.copy && veil === hit.veil) hit.site = site;
      hit.role = directRole(true, isAggregating(hit.role) || isAggregating(role), masks);
    }
    return;
  }
  const hit: Hit = { source, role, possible, veil, site, next: undefined };
  if (last) last.next = hit;
  else {
    source.visit = visit;
    source.firstHit = hits.length;
  }
  hits.push(hit);
}
