import { ANY_COLUMN, type FormerNames, type Ref } from "../../model/lineage.js";
import { Flow, NO_PARTS, Role } from "./flow.js";
import { hashText, mix } from "./hash.js";

/** Spelling out the schema that a bare name has by default is no change of logic. */
const USUAL_SCHEMA = /^(public|dbo)\.(?=[^.]+$)/i;

/** A column, a field or the rows of a dataset outside the query: where edges start. */
export class Source {
  readonly ref: Ref;
  readonly flow: Flow;
  type: string | undefined = undefined;
  /** The script names it in a way that leaves no doubt that it exists. */
  attested = false;
  /** How the script names it. It is `hidden` if each such name more likely means an alias or a variable. */
  named: "plainly" | "hidden" | undefined = undefined;
  /** Scratch space of `trace`. */
  visit = 0;
  firstHit = 0;

  constructor(
    readonly dataset: Dataset,
    readonly column: string | null,
  ) {
    this.ref = { dataset: dataset.name, column };
    const hash = column === null ? 0 : hashText(dataset.formerNames?.column(dataset.name, column) ?? column);
    this.flow = new Flow(Role.copy, NO_PARTS, mix(dataset.hash, hash));
    this.flow.source = this;
  }

  /** A field of this column; of the unknown columns, the one with that name. */
  child(name: string): Source {
    return this.dataset.column(this.column === ANY_COLUMN ? name : `${this.column}.${name}`);
  }
}

/** A lasting table or a file, as one script sees it. */
export class Dataset {
  readonly hash: number;
  readonly rows: Source;
  /** Some of its columns are known but not all, so their positions are not. */
  partial = false;
  private readonly columns = new Map<string, Source>();

  constructor(
    readonly name: string,
    /** Its bit in `Relation.origins`. */
    readonly origin: bigint,
    readonly formerNames?: FormerNames,
  ) {
    this.hash = hashText((formerNames?.dataset(name) ?? name).replace(USUAL_SCHEMA, ""));
    this.rows = new Source(this, null);
  }

  column(name: string): Source {
    let source = this.columns.get(name);
    if (!source) {
      source = new Source(this, name);
      this.columns.set(name, source);
    }
    return source;
  }
}
