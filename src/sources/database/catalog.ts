import type { QualifiedName } from "../../model/dataset.js";
import { withoutBlanks } from "../../model/knowledge/collections.js";
import type { Place } from "../../model/lineage.js";
import type { Observation } from "../../model/observation.js";
import type { DialectName } from "../../model/platform.js";
import type { SourceSettings } from "../config/types.js";
import { quoteName } from "../dbt/relation.js";
import { fingerprintOf } from "../files/file.js";
import type { LiveFindings } from "../live/address.js";

interface Named {
  readonly schema: string;
  readonly name: string;
}

export interface Relation extends Named {
  readonly kind: "table" | "view" | "materialized view";
  readonly comment?: string | null;
  /** A view's query. Empty where we may not see it. */
  readonly definition?: string | null;
  readonly columns: readonly {
    name: string;
    type: string;
    comment?: string | null;
    generated?: string | null;
  }[];
  readonly uniqueKeys: readonly (readonly string[])[];
  readonly foreignKeys: readonly {
    readonly columns: readonly string[];
    readonly table: string;
    readonly references: readonly string[];
  }[];
  /** The table whose partition it is. */
  readonly parent?: Named | null;
}

/** A function, procedure, trigger or scheduled event. Its name has whatever tells it from its namesakes. */
export interface Routine extends Named {
  /** The whole CREATE statement. Absent where we cannot read it. */
  readonly definition?: string | null;
  readonly language?: string | null;
}

export interface Catalog {
  readonly dialect: DialectName;
  /** OpenLineage's namespace for the server. */
  readonly server: string;
  /** Empty for all the databases of a MySQL server. */
  readonly database: string;
  readonly relations: readonly Relation[];
  readonly routines: readonly Routine[];
  /** Kinds of object that the server does not list to this user. */
  readonly unseen?: readonly string[];
}

const DECLARE = "what it reads under `edges` in knockon.yml.";

/** A database is one document, so a table that has been dropped goes at the next scan. */
export function catalogFindings(catalog: Catalog, settings: SourceSettings): LiveFindings {
  const path = `${catalog.server}/${catalog.database}`;
  // The namespace of a project on another platform is not this server's.
  const isForeign = settings.dialect !== undefined && settings.dialect !== catalog.dialect;
  const observations = observationsOf(
    catalog,
    path,
    isForeign ? { environment: settings.environment } : settings,
  );
  const document = {
    path,
    format: `database:${catalog.dialect}`,
    fingerprint: fingerprintOf(observations),
    read: async () => observations,
  };
  const message = `${path} shows no tables to this user. Check the database's name and the user's privileges.`;
  return {
    documents: [document],
    notices: catalog.relations.length === 0 ? [{ code: "empty-database", message }] : [],
  };
}

function observationsOf(
  catalog: Catalog,
  path: string,
  { namespace = catalog.server, environment }: SourceSettings,
): Observation[] {
  const { dialect } = catalog;
  const defaultDatabase = dialect === "postgres" ? catalog.database : undefined;
  const datasetOf = ({ schema, name }: Named): QualifiedName => ({
    namespace,
    name: [defaultDatabase ?? [], schema, name].flat().join("."),
  });
  const placeOf = ({ schema, name }: Named): Place => ({
    file: `${path}/${schema}.${name}`,
    line: 1,
    column: 1,
  });
  function job(object: Named, text: string): Observation {
    const at = placeOf(object);
    const defaultSchema = dialect === "mysql" ? object.schema : undefined;
    const sql = withoutBlanks({ text, dialect, namespace, file: at.file, defaultDatabase, defaultSchema });
    return withoutBlanks({ type: "job", job: datasetOf(object), origin: "code", sql, at, environment });
  }
  function hidden(object: Named, message: string, fix: string): Observation {
    const gap = { code: "hidden-definition", message, fix, at: placeOf(object), unbounded: true };
    return { type: "gap", gap };
  }

  const relations = catalog.relations.flatMap((relation): Observation[] => {
    const { kind, parent, definition, uniqueKeys, foreignKeys } = relation;
    const dataset = datasetOf(relation);
    // An alias has no environment, and would join two.
    if (parent && !environment) return [{ type: "alias", names: [datasetOf(parent), dataset] }];
    const columns = relation.columns.map(({ name, type, comment }) =>
      withoutBlanks({ name, type, description: comment || undefined }),
    );
    const profile: Observation = withoutBlanks({
      type: "dataset",
      dataset,
      served: true,
      kind: kind === "table" ? kind : "view",
      description: relation.comment || undefined,
      schema: uniqueKeys.length > 0 ? { columns, uniqueKeys } : { columns },
      meta: foreignKeys.length > 0 ? { foreignKeys } : undefined,
      environment,
      at: placeOf(relation),
    });
    const quote = (name: string): string => quoteName(name, dialect);
    const quoted = ({ schema, name }: Named): string => `${quote(schema)}.${quote(name)}`;
    if (parent)
      return [profile, job(relation, `create table ${quoted(relation)} as select * from ${quoted(parent)}`)];
    if (kind === "table") {
      const computed = relation.columns.flatMap(({ name, generated }) =>
        generated ? `${quote(name)} = ${generated}` : [],
      );
      return computed.length > 0
        ? [profile, job(relation, `update ${quoted(relation)} set ${computed.join(",\n")}`)]
        : [profile];
    }
    if (definition) return [profile, job(relation, `create ${kind} ${quoted(relation)} as ${definition}`)];
    const message = `This user may not see the query of the view ${dataset.name}.`;
    return [profile, hidden(relation, message, `Grant SELECT and SHOW VIEW on it, or declare ${DECLARE}`)];
  });

  const routines = catalog.routines.map((routine): Observation => {
    const { schema, name, definition, language } = routine;
    if (definition) return job(routine, definition);
    const reason = language ? `is written in ${language}` : "is hidden from this user";
    const fix = language
      ? `Declare ${DECLARE}`
      : `Scan as a user who may see its text, or declare ${DECLARE}`;
    return hidden(
      routine,
      `The routine ${schema}.${name} ${reason}, so what it reads and writes is unknown.`,
      fix,
    );
  });
  const { unseen = [] } = catalog;
  const message = `This user may not list the ${unseen.join(" or ")} of ${path}, so any that there are stay unknown.`;
  const fix = "Grant TRIGGER and EVENT, and SHOW_ROUTINE (MySQL) or SELECT on mysql.proc (MariaDB).";
  const gaps: Observation[] =
    unseen.length > 0
      ? [{ type: "gap", gap: { code: "hidden-definition", message, fix, unbounded: true } }]
      : [];
  return [...relations, ...routines, ...gaps];
}
