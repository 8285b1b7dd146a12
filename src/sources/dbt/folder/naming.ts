import { PLATFORMS } from "../../../model/platform.js";
import { entriesOf, type JsonObject, objectOf, present, textOf } from "../../files/json.js";
import { UNQUOTED_BY_DEFAULT } from "../project.js";
import { partsOf } from "../relation.js";
import { PATH_KEYS, writeName } from "../render/adapter.js";
import { Context } from "../render/context.js";
import type { Environment } from "../render/environment.js";
import { findNamesakes } from "./namesakes.js";

const NAME_SETTINGS = ["database", "schema", "alias", "target_database", "target_schema"];

/** The database and schema of the target that a manifest was made for, as far as its models show them. */
export function targetOf(manifest: JsonObject): JsonObject {
  const models = entriesOf(manifest.nodes)
    .map(([, node]) => node)
    .filter((node) => node.resource_type === "model");
  const custom = (node: JsonObject, key: string): string | undefined => textOf(objectOf(node.config)[key]);
  const prefixed = models.find((node) => textOf(node.schema)?.endsWith(`_${custom(node, "schema")}`));
  const [database, schema] = ["database", "schema"].map((key) =>
    textOf(models.find((node) => !custom(node, key))?.[key]),
  );
  const prefix = prefixed && String(prefixed.schema).slice(0, -`_${custom(prefixed, "schema")}`.length);
  return present({
    database,
    schema: schema ?? prefix,
    type: textOf(objectOf(manifest.metadata).adapter_type),
  });
}

/** Names each node's table as dbt would. */
export class Naming {
  readonly #earlierNodes: ReadonlyMap<string, JsonObject>;
  readonly #macrosAreSame: boolean;

  constructor(
    private readonly environment: Environment,
    earlier: JsonObject,
    /** No profile gave the target's schema, so it is not put before a custom one. */
    private readonly isSchemaAssumed: boolean,
  ) {
    this.#earlierNodes = new Map([earlier.nodes, earlier.sources].flatMap(entriesOf));
    const earlierMacros = objectOf(earlier.macros);
    const plain = (text: unknown): string => String(text ?? "").replace(/\s+/g, "");
    this.#macrosAreSame = ["database", "schema", "alias"].every((part) => {
      const name = `generate_${part}_name`;
      const before = objectOf(earlierMacros[`macro.${environment.name}.${name}`]).macro_sql;
      return plain(environment.macros.find([environment.name], name)?.text) === plain(before);
    });
  }

  /** The manifest knows the real target, so a name in it stands for as long as nothing that decides it has changed. */
  ofModel(id: string, node: JsonObject): JsonObject {
    const config = objectOf(node.config);
    const earlier = this.#earlierNodes.get(id);
    const isSame = (key: string): boolean =>
      (objectOf(earlier?.config)[key] ?? null) === (config[key] ?? null);
    if (earlier && this.#macrosAreSame && NAME_SETTINGS.every(isSame)) {
      const { database, schema, alias, relation_name } = earlier;
      return { database, schema, alias, relation_name };
    }
    const { target, settings, name: root } = this.environment;
    let isGuessed = false;
    const model = { ...node, package_name: root };
    const generated = (part: string, otherwise: unknown): string | undefined => {
      const context = new Context(this.environment, model);
      const name = context.render(`{{ generate_${part}_name(config.get('${part}'), model) }}`)?.trim();
      isGuessed ||= context.interpreter.failures.length > 0 || config[part] === null;
      return context.interpreter.failures.length > 0 ? textOf(config[part] ?? otherwise) : textOf(name);
    };
    const database = textOf(config.target_database) ?? generated("database", target.database);
    const usual = textOf(config.target_schema) ?? generated("schema", target.schema);
    const schema =
      this.isSchemaAssumed && usual === `${target.schema}_${config.schema}` ? textOf(config.schema) : usual;
    const alias = generated("alias", node.name);
    const quoting = { ...objectOf(settings.get(root)?.quoting), ...objectOf(config.quoting) };
    return {
      database,
      schema,
      alias,
      relation_name: this.#written([database, schema, alias], quoting),
      is_name_guessed: isGuessed,
    };
  }

  /**
   * New names for the models and sources that would be taken for one table for want of a database. The project's name
   * stands for a model's unknown database, and the name of the environment variable for a source's.
   */
  keptApart(nodes: ReadonlyMap<string, JsonObject>): Map<unknown, JsonObject> {
    const { name: root, settings } = this.environment;
    const names = new Map<unknown, JsonObject>();
    const move = (node: JsonObject, database: string, quoting: JsonObject): void => {
      const parts = [database, textOf(node.schema), textOf(node.alias ?? node.identifier)];
      names.set(node.unique_id, { database, relation_name: this.#written(parts, quoting) });
    };
    for (const { model, source, mayBeOne } of findNamesakes(nodes)) {
      const standIn = textOf(source.unknown_database);
      if (standIn) move(source, standIn, objectOf(source.quoting));
      if (mayBeOne)
        names.set(source.unique_id, { ...names.get(source.unique_id), may_be_model: model.unique_id });
      if (!standIn || !model.database)
        move(model, root, {
          ...objectOf(settings.get(root)?.quoting),
          ...objectOf(objectOf(model.config).quoting),
        });
    }
    return names;
  }

  /** A setting that could not be rendered is `null`. */
  ofSource(id: string, source: JsonObject, table: JsonObject, written: JsonObject): JsonObject {
    const earlier = this.#earlierNodes.get(id) ?? {};
    const part = (key: string, given: unknown, otherwise: unknown): string | undefined =>
      textOf(given === null ? earlier[key] : given) ?? textOf(otherwise);
    const database = part("database", source.project ?? source.database, this.environment.target.database);
    const named = part("schema", source.dataset ?? source.schema, source.name);
    // A source that points at a seed's or model's custom schema must lose the same made-up prefix as they do.
    const prefix = `${this.environment.target.schema}_`;
    const followsTarget =
      this.isSchemaAssumed && /\btarget\.(schema|dataset)/.test(String(written.dataset ?? written.schema));
    const schema = followsTarget && named?.startsWith(prefix) ? named.slice(prefix.length) : named;
    const identifier = part("identifier", table.identifier, String(table.name));
    const quoting = { ...objectOf(source.quoting), ...objectOf(table.quoting) };
    const declared = this.#written([database, schema, identifier], quoting);
    const read = this.#nameAsRead(String(source.name), String(table.name), declared);
    const isUnknown = [source.project, source.database].includes(null) && earlier.database === undefined;
    const variable = /env_var\(\s*["'](\w+)/.exec(String(written.project ?? written.database))?.[1];
    return {
      database,
      schema,
      identifier,
      quoting,
      relation_name: read ?? declared,
      ...(read && { declared_relation_name: declared }),
      ...(isUnknown && { unknown_database: variable ?? source.name }),
    };
  }

  /**
   * A project may replace dbt's `source` with a macro that reads from another database, say. Its models then read that
   * table, so the source's columns, owner and tests belong there. A manifest's names stand, as a check may compare them.
   */
  #nameAsRead(source: string, table: string, declared: string): string | undefined {
    const { environment } = this;
    if (this.#earlierNodes.size > 0 || !environment.macros.find([environment.name], "source"))
      return undefined;
    const context = new Context(
      environment,
      {},
      {
        own: declared,
        isIncremental: false,
        warehouse: { isInProject: () => true, columnsOf: () => undefined },
        parentFor: () => undefined,
        graph: () => new Map(),
        nameOf: ({ names }) => (names[0] === source && names[1] === table ? declared : ""),
      },
    );
    const name = context.render(`{{ source(${JSON.stringify(source)}, ${JSON.stringify(table)}) }}`)?.trim();
    const isTable = context.interpreter.failures.length === 0 && (partsOf(name ?? "")?.length ?? 0) > 1;
    return isTable && name !== declared ? name : undefined;
  }

  #written(texts: readonly (string | undefined)[], quoting: JsonObject): string {
    const { dialect } = this.environment;
    const parts = PATH_KEYS.map((key, index) => ({
      text: texts[index] ?? "",
      quoted: (quoting[key] ?? !UNQUOTED_BY_DEFAULT.includes(dialect)) === true,
    }));
    return writeName(parts.slice(-PLATFORMS[dialect].nameParts), dialect);
  }
}
