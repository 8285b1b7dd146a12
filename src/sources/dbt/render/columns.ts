import type { Column, TableSchema } from "../../../model/dataset.js";
import { ensure, uniqueBy } from "../../../model/knowledge/collections.js";
import { parseScript } from "../../../sql/index.js";
import { entriesOf, type JsonObject } from "../../files/json.js";
import { compiledSql, type DbtNode, type DbtProject, isRelation } from "../project.js";
import { catalogSchema, documentedColumns, seedSchema } from "../tables.js";

export interface KnownColumns {
  readonly columns: readonly Column[];
  /** The table may have others: these are from what people wrote about it, or about one that it selects `*` from. */
  readonly isDocumented: boolean;
}

/** Answers a template that asks for a table's columns: from the catalog, else from the SQL, else from the docs. */
export class Tables {
  readonly #nodes = new Map<string, DbtNode[]>();
  readonly #catalogued: ReadonlyMap<string, JsonObject>;
  readonly #known = new Map<string, KnownColumns | undefined>();
  readonly #named = new Map<string, KnownColumns | null>();

  constructor(
    private readonly project: DbtProject,
    catalog: JsonObject,
    private readonly render: (node: DbtNode) => void,
  ) {
    this.#catalogued = new Map([catalog.nodes, catalog.sources].flatMap(entriesOf));
    for (const node of [...project.nodes.values()].filter(isRelation)) {
      const { name } = project.datasetOf(node);
      this.#nodes.set(name, [...(this.#nodes.get(name) ?? []), node]);
    }
  }

  has(name: string): boolean {
    return this.#nodes.has(name);
  }

  columnsOf(name: string): KnownColumns | undefined {
    // A model that asks for its own columns finds this blank.
    if (!this.#known.has(name)) this.#known.set(name, undefined).set(name, this.#find(name));
    return this.#known.get(name);
  }

  /** As `columnsOf`, where types do not matter. A model that names all its columns then needs no look at its ancestors. */
  namesOf(name: string): KnownColumns | undefined {
    if (this.#known.has(name)) return this.#known.get(name);
    const [model, other] = this.#nodes.get(name) ?? [];
    if (model?.type !== "model" || other || this.#catalogued.has(model.id)) return this.columnsOf(name);
    const selected = ensure(this.#named, name, () => this.#selectedBy(model, () => undefined) ?? null);
    return selected?.isDocumented === false ? selected : this.columnsOf(name);
  }

  #find(name: string): KnownColumns | undefined {
    const { dialect } = this.project.setting;
    const nodes = this.#nodes.get(name) ?? [];
    for (const node of nodes) {
      const schema =
        catalogSchema(this.#catalogued.get(node.id) ?? {}, dialect) ??
        (node.type === "seed" ? seedSchema(node, this.project) : undefined);
      if (schema) return { columns: schema.columns, isDocumented: false };
    }
    const model = nodes.find(({ type }) => type === "model");
    const selected = model && this.#selectedBy(model, (parent) => this.columnsOf(parent));
    if (selected && !selected.isDocumented) return selected;
    const columns = uniqueBy(
      [...(selected?.columns ?? []), ...nodes.flatMap((node) => documentedColumns(node, dialect))],
      (column) => column.name,
    );
    return columns.length > 0 ? { columns, isDocumented: true } : undefined;
  }

  #selectedBy(
    model: DbtNode,
    columnsOf: (name: string) => KnownColumns | undefined,
  ): KnownColumns | undefined {
    this.render(model);
    const sql = compiledSql(model);
    if (!sql) return undefined;
    const { dialect, defaultDatabase } = this.project.sqlOf(sql, "");
    const table = (name: string): { name: string; schema: TableSchema } | undefined => {
      const known = columnsOf(name);
      return known && { name, schema: { columns: known.columns, partial: known.isDocumented } };
    };
    const context = { target: model.id, defaultDatabase, catalog: { table } };
    const { schemaChanges } = parseScript(sql, dialect).analyse(context);
    const schema = schemaChanges.find((change) => change.action === "define")?.schema;
    const isOpen = schema?.partial === true || model.rendering?.codeDigest !== undefined;
    return schema && { columns: schema.columns, isDocumented: isOpen };
  }
}
