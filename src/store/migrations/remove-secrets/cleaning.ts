import { redactFields } from "../../../redact/fields.js";
import { redactMessage } from "../../../redact/messages.js";
import { saltHashes } from "../../../redact/prompts.js";
import { redactFormula, redactProse, redactSql } from "../../../redact/sql.js";
import { redactText } from "../../../redact/text.js";
import type { Row, Session, Value } from "../../database/database.js";
import { readPages } from "../../database/pages.js";
import { KEYS, type Table } from "../../database/schema.js";

/** Code with no string, comment or setting in it has nowhere to hold a secret. Most expressions are like that. */
const MAY_HOLD_SECRET = /['"$]|--|\/[*/]|pass|pwd|secret|token|key|identified/i;

/** What the parts of the cleaning share: the walk over a table, and the rules for our own values. */
export class Cleaning {
  /** Set once the store is known to hold hashes of prompts. */
  salt?: string;
  /** The halves of the few logins that were cut at a slash. In a sentence, no pattern could find either half. */
  readonly cutLogins = new Map<string, string>();

  constructor(
    readonly session: Session,
    private readonly report: (step: string, done: number) => void,
  ) {}

  async *pages(table: Table): AsyncGenerator<Row[]> {
    let done = 0;
    for await (const rows of readPages(this.session, table)) {
      this.report(`removing secrets from ${table}`, done);
      yield rows;
      done += rows.length;
    }
  }

  /**
   * `change` gives the new values of some of a row's columns. A row whose key changes is moved, and may then be met
   * again. If another row has that key already, the other one stays.
   */
  async rewrite(table: Table, change: (row: Row) => Row | Promise<Row>): Promise<void> {
    const key: readonly string[] = KEYS[table];
    for await (const rows of this.pages(table)) {
      const [edited, left, moved]: [Row[], Row[], Row[]] = [[], [], []];
      for (const row of rows) {
        const changes = await change(row);
        const changed = Object.keys(changes).filter((column) => changes[column] !== row[column]);
        const isMoved = changed.some((column) => key.includes(column));
        if (isMoved) left.push(row);
        if (changed.length > 0) (isMoved ? moved : edited).push({ ...row, ...changes });
      }
      await this.session.upsert(table, edited);
      await this.session.remove(table, left);
      await this.session.insert(table, moved);
    }
  }

  cleanJson(json: Value | undefined): string {
    let text = JSON.stringify(this.clean(JSON.parse(String(json))));
    for (const [old, clean] of this.cutLogins) text = text.replaceAll(old, () => clean);
    return text;
  }

  clean<Stored>(value: Stored, code = (text: string): string => this.cleanCode(text)): Stored {
    return redactFields(value, {
      code: (text) => this.withSalt(code(text)),
      // Messages and reasons quote SQL and the errors of runs. Descriptions are cleaned as a new one would be.
      prose: (text, key) =>
        this.withSalt(
          key === "description" || key === "tags" ? redactText(text) : redactMessage(redactProse(text)),
        ),
    });
  }

  /** Nothing tells any longer whether it is SQL or a formula, in which double quotes make a string. */
  cleanCode(text: string): string {
    return MAY_HOLD_SECRET.test(text) ? redactFormula(redactSql(text)) : text;
  }

  withSalt(text: string): string {
    return this.salt === undefined ? text : saltHashes(text, this.salt);
  }
}
