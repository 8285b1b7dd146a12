import type { Span } from "../tree/expression.js";
import { type Flow, Role, SiteRank } from "./flow.js";
import type { Source } from "./source.js";

/** One way in which a source reaches a value. */
export interface Hit {
  readonly source: Source;
  /** Never `possible`. */
  role: Role;
  possible: boolean;
  site: Span | undefined;
  /** The next hit on the same source. */
  next: Hit | undefined;
}

const POSSIBLE = 16;
const ROLE_BITS = POSSIBLE - 1;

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

let visit = 0;

/** Every source beneath a flow: at most one direct hit on each, and one for each indirect role. */
export function trace(root: Flow, role: Role = Role.copy): Hit[] {
  visit++;
  const hits: Hit[] = [];
  // Parallel stacks, since flows can be far deeper than the call stack.
  const flows = [root];
  const states: number[] = [role];
  const places: (Flow | undefined)[] = [undefined];

  for (let flow = flows.pop(); flow; flow = flows.pop()) {
    const outer = states.pop() ?? 0;
    let place = places.pop();
    const outerRole = outer & ROLE_BITS;
    const state =
      flow.role === Role.possible ? outer | POSSIBLE : (outer & POSSIBLE) | compose(outerRole, flow.role);

    if (flow.visit !== visit) {
      flow.visit = visit;
      flow.visitedAs = 0;
    }
    if (flow.visitedAs & (1 << state)) continue;
    flow.visitedAs |= 1 << state;

    // The innermost expression says most about a source, until a condition takes over.
    if (flow.site && (outerRole <= Role.rows || !place)) {
      const rank = place?.siteRank ?? SiteRank.none;
      if (flow.siteRank >= rank || (state & ROLE_BITS) === Role.rows) place = flow;
    }
    if (flow.source) record(hits, flow.source, state, place?.site);
    for (let index = flow.parts.length - 1; index >= 0; index--) {
      const part = flow.parts[index];
      if (!part) continue;
      flows.push(part);
      states.push(state);
      places.push(place);
    }
  }
  return hits;
}

function record(hits: Hit[], source: Source, state: number, site: Span | undefined): void {
  const possible = (state & POSSIBLE) !== 0;
  let role = (state & ROLE_BITS) as Role;
  if (source.column === null) role = Role.rows;
  else if (role === Role.rows) role = Role.filter;

  let last: Hit | undefined;
  for (let hit = source.visit === visit ? hits[source.firstHit] : undefined; hit; hit = hit.next) {
    last = hit;
    if (hit.role !== role && (hit.role >= Role.rows || role >= Role.rows)) continue;
    hit.possible &&= possible;
    if (hit.role !== role) {
      // One path that shows the value is enough to undo the masking on another.
      const masks = isMasking(hit.role) && isMasking(role);
      if (hit.role === Role.copy) hit.site = site;
      hit.role = directRole(true, isAggregating(hit.role) || isAggregating(role), masks);
    }
    return;
  }
  const hit: Hit = { source, role, possible, site, next: undefined };
  if (last) last.next = hit;
  else {
    source.visit = visit;
    source.firstHit = hits.length;
  }
  hits.push(hit);
}
