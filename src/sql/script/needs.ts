import { reachable } from "../../model/knowledge/collections.js";
import type { Problem } from "../bind/problems.js";
import type { WildcardRead } from "../bind/table-suffix.js";
import type { Dataset, Source } from "../flow/source.js";
import type { Span } from "../tree/expression.js";

export interface ColumnUse {
  readonly source: Source;
  readonly span: Span;
  certain: boolean;
  readonly written: boolean;
}

export interface LineUp {
  readonly construct: string;
  sides: readonly (readonly Source[])[];
  readonly span: Span;
}

/** Statements that succeed or fail together: a routine, a block, a transaction, or one plain statement. */
export class Job {
  readonly statements: Needs[] = [];
  /** The earlier jobs of a script that stops at its first error. */
  runsAfter: readonly Job[] = [];
}

/** What one statement needs in order to run, whether or not its output uses it. */
export class Needs {
  readonly uses: ColumnUse[] = [];
  readonly lineUps: LineUp[] = [];
  /** Each with the place where it is first named. */
  readonly inputs = new Map<Dataset, Span>();
  /** Each place where it reads a wildcard table. */
  wildcardReads: WildcardRead[] | undefined = undefined;
  /** Columns whose names decide how wide a star is, until something that goes by position has taken them up. */
  chosenByName: Source[] | undefined = undefined;
  readonly problems: Problem[] = [];
  /** The statements that filled the variables and temporary tables that it reads. */
  readonly after = new Set<Needs>();
  /** What it wrote was replaced or dropped before anything read it, as an old version of a view is. */
  superseded = false;

  constructor(readonly job?: Job) {
    job?.statements.push(this);
  }

  static allOf(parts: Iterable<Needs | undefined>): Needs {
    const needs = new Needs();
    for (const part of parts) if (part) needs.after.add(part);
    return needs;
  }
}

/** These needs and all that they rest on. */
export function closureOf(roots: Iterable<Needs>): Set<Needs> {
  return reachable(roots, ({ after }) => after);
}
