import type { Contents, Engine } from "./engines.js";
import { type Change, createTable, type Data, holdsData, insertRows, type Pipeline } from "./pipeline.js";
import { render, wordsOf } from "./sql.js";

export interface Outcome {
  readonly tables: ReadonlyMap<string, Contents>;
  /** The engine's message for each job that failed. */
  readonly failures: ReadonlyMap<string, string>;
}

interface Built {
  readonly recipe: string;
  readonly kind: string;
  readonly serial: number;
  readonly contents?: Contents;
  readonly failure?: string;
}

const NEW_NAME = "renamed";

/** Runs pipelines on an engine. What has the same SQL and the same inputs as last time is not built again. */
export class Warehouse {
  private readonly built = new Map<string, Built>();
  private serial = 0;

  constructor(private readonly engine: Engine) {}

  /**
   * Tries every job in order. One that fails leaves in place what it made in `before`.
   * `change` drops or renames a column as soon as its table is there.
   */
  async run(pipeline: Pipeline, data: Data, before?: Outcome, change?: Change): Promise<Outcome> {
    const names = [...pipeline.sources, ...pipeline.steps].map(({ name }) => name);
    for (const name of [...this.built.keys()].reverse()) {
      if (!names.includes(name)) await this.remove(name);
    }
    for (const source of pipeline.sources) {
      const filled = { ...source, rows: data[source.name] };
      await this.build(source.name, "table", tableScript(altered(filled, change)));
    }
    for (const step of pipeline.steps) {
      const { name, kind, ddl = "", job } = step;
      const old = { name, ...before?.tables.get(name) };
      if (name === change?.table) await this.build(name, "table", tableScript(altered(old, change)));
      else {
        const script = `${render(ddl)}\n${render(job)}`;
        await this.build(name, kind, script, holdsData(step) && old.rows && tableScript(old));
      }
    }
    const all = (field) => names.map((name) => [name, this.built.get(name)[field]]);
    const present = (field) => new Map(all(field).filter(([, value]) => value));
    return { tables: present("contents"), failures: present("failure") };
  }

  private async build(name: string, kind: string, script: string, fallback?: string) {
    const inputs = [...wordsOf(script)].filter((word) => word !== name && this.built.has(word));
    const recipe = `${script} ${inputs.map((input) => this.built.get(input).serial)}`;
    const known = this.built.get(name);
    if (known?.recipe === recipe && !known.failure) return;

    const read = kind === "table" || kind === "view" ? `select * from ${name}` : "select 1";
    const entry = { recipe, serial: this.serial++ };
    try {
      const contents = await this.engine.run(`${dropScript(name, known?.kind)}\n${script}\n${read}`);
      this.built.set(name, { ...entry, kind, contents });
    } catch (error) {
      // PostgreSQL undoes the whole script, and DuckDB only the statement that failed.
      for (const left of new Set([known?.kind, kind])) {
        if (left) await this.engine.run(dropScript(name, left)).catch(() => {});
      }
      const contents = fallback ? await this.engine.run(`${fallback}\n${read}`) : undefined;
      this.built.set(name, { ...entry, kind: contents ? "table" : kind, contents, failure: error.message });
    }
  }

  private async remove(name: string) {
    await this.engine.run(dropScript(name, this.built.get(name).kind));
    this.built.delete(name);
    // CASCADE took the views on it too.
    for (const [other, entry] of this.built) {
      if (wordsOf(entry.recipe).has(name)) this.built.set(other, { ...entry, recipe: "" });
    }
  }
}

const dropScript = (name: string, kind?: string) => (kind ? `drop ${kind} if exists ${name} cascade;` : "");

function tableScript(table) {
  const quoted = (column) => (/^[a-z]\w*$/.test(column) ? column : `"${column}"`);
  return createTable({ ...table, columns: table.columns.map(quoted) }) + insertRows(table.name, table.rows);
}

function altered(table, change?: Change) {
  if (change?.table !== table.name) return table;
  const { columns, key, unique, rows } = table;
  if (change.kind === "rename") {
    const renamed = (column) => (column === change.column ? NEW_NAME : column);
    return { ...table, columns: columns.map(renamed), key: key?.map(renamed), unique: renamed(unique) };
  }
  const without = (row) => row.toSpliced(columns.indexOf(change.column), 1);
  const keptKey = key?.includes(change.column) ? undefined : key;
  return { ...table, columns: without(columns), key: keptKey, rows: rows.map(without) };
}
