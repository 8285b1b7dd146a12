import { ensure } from "../../model/knowledge/collections.js";
import { type DialectName, PLATFORMS } from "../../model/platform.js";
import type { LoggedStatement } from "../../sql/logged/statements.js";
import type { Defaults } from "./journal.js";
import type { Setting } from "./scratch.js";

/** Where a bare `USE x` chooses a database, and not a schema. */
const USES_DATABASE: readonly DialectName[] = ["snowflake", "tsql"];

/** Gives one object for each setting. */
export class Settings {
  private readonly known = new Map<Defaults, Map<string, Setting>>();
  private count = 0;

  constructor(private readonly dialect: DialectName) {}

  of(defaults: Defaults, uses: readonly LoggedStatement[]): Setting {
    const key = uses.length === 0 ? "" : uses.map(({ text }) => text).join(";");
    return ensure(
      ensure(this.known, defaults, () => new Map()),
      key,
      () => {
        let [database, schema] = [defaults.database?.toLowerCase(), defaults.schema?.toLowerCase()];
        for (const statement of uses) {
          const name = statement.action.does === "use" ? statement.action.name : [];
          if (this.choosesDatabase(statement)) database = name.at(-2) ?? name[0];
          schema = this.choosesDatabase(statement) && name.length === 1 ? undefined : name.at(-1);
        }
        return { id: this.count++, defaults, uses, database, schema };
      },
    );
  }

  /** The USE statements that still count after one more. */
  after(uses: readonly LoggedStatement[], next: LoggedStatement): LoggedStatement[] {
    return this.choosesDatabase(next) ? [next] : [...uses.filter((each) => this.choosesDatabase(each)), next];
  }

  private choosesDatabase({ action }: LoggedStatement): boolean {
    if (action.does !== "use" || PLATFORMS[this.dialect].nameParts === 2) return false;
    const isEither = action.level === "either" && USES_DATABASE.includes(this.dialect);
    return action.name.length > 1 || action.level === "database" || isEither;
  }
}
