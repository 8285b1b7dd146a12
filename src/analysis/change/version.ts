import type { LineageGraph } from "../../graph/graph.js";
import type { Column, QualifiedName } from "../../model/dataset.js";
import type { DatasetId, DatasetRecord, DerivationRecord, Link } from "../../model/graph.js";
import { append, ensure } from "../../model/knowledge/collections.js";
import type { DdlMention } from "../../model/knowledge/mention.js";
import { environmentKey, type Name, nameKey } from "../../model/knowledge/names.js";
import { droppedBy, schemaOf } from "../../model/knowledge/schema.js";
import type { DatasetObservation, JobObservation, Observation } from "../../model/observation.js";

/** What one side's files say that its graph does not keep. */
export interface Code {
  readonly observations: readonly Observation[];
  readonly ddl: readonly DdlMention[];
}

/** A dataset as one side's own code makes it. */
export interface Shape {
  readonly record: DatasetRecord;
  /** Those that write it. */
  readonly jobs: readonly DerivationRecord[];
  readonly ddl: readonly DdlMention[];
  readonly profiles: readonly DatasetObservation[];
  /** Those that are there only to fill it, as a dbt model is. */
  readonly models: readonly JobObservation[];
  /** The code brings it into being, and does not just name it. */
  readonly isDefined: boolean;
  /** By its code where that says, since a catalog is as old as the last build. */
  readonly columns: readonly Column[];
  /** It may have more columns than these. */
  readonly isOpen: boolean;
}

/** Every name by which a dataset can be known again on the other side. */
export function keysOf(record: Name & Pick<DatasetRecord, "aliases">): string[] {
  return [record, ...record.aliases].map((name) => keyOf({ ...name, environment: record.environment }));
}

export function keyOf({ namespace, name, environment }: Name): string {
  return nameKey({ namespace, name, environment: environmentKey(environment) });
}

export function jobKey({ namespace, name }: QualifiedName): string {
  return nameKey({ namespace, name });
}

/** One side of a comparison. */
export class Version {
  readonly #byId = new Map<DatasetId, Shape>();
  readonly #byKey = new Map<string, Shape>();
  readonly #links = new Map<DatasetId, Promise<Link[]>>();

  private constructor(
    readonly graph: LineageGraph,
    readonly code: Code,
    readonly shapes: readonly Shape[],
  ) {
    for (const shape of shapes) {
      this.#byId.set(shape.record.id, shape);
      for (const key of keysOf(shape.record)) this.#byKey.set(key, shape);
    }
  }

  static load(graph: LineageGraph, code: Code, isOwn: (job: DerivationRecord) => boolean): Version {
    const records = graph.allDatasets();
    const ddl = new Map<string, DdlMention[]>();
    const profiles = new Map<string, DatasetObservation[]>();
    const models = new Map<string, JobObservation[]>();
    for (const mention of code.ddl) append(ddl, keyOf(mention.name), mention);
    for (const said of code.observations) {
      if (said.type === "dataset")
        append(profiles, keyOf({ ...said.dataset, environment: said.environment }), said);
      if (said.type !== "job") continue;
      const target = said.sql?.target ?? said.stated?.[0]?.output;
      if (target) append(models, keyOf({ ...target, environment: said.environment }), said);
    }
    const shapes = records.map((record) => {
      const about = <T>(index: Map<string, T[]>): T[] =>
        keysOf(record).flatMap((key) => index.get(key) ?? []);
      const jobs = graph.writers(record.id).filter(isOwn);
      return shapeOf({ record, jobs, ddl: about(ddl), profiles: about(profiles), models: about(models) });
    });
    return new Version(graph, code, shapes);
  }

  withId(id: DatasetId): Shape | undefined {
    return this.#byId.get(id);
  }

  named(name: Name): Shape | undefined {
    return this.#byKey.get(keyOf(name));
  }

  /** This side's dataset that has one of the record's names. */
  like(record: DatasetRecord): Shape | undefined {
    return keysOf(record)
      .map((key) => this.#byKey.get(key))
      .find(Boolean);
  }

  /** Those of its own jobs. */
  linksInto({ record, jobs }: Shape): Promise<Link[]> {
    return ensure(this.#links, record.id, async () => {
      // A table that only the new code names has a stand-in for its base, which no graph holds.
      if (jobs.length === 0) return [];
      const { graph } = this;
      const nodes = graph.nodes(record.id).map(({ id }) => id);
      const own = new Set(jobs.map(({ id }) => id));
      return nodes.flatMap((id) => graph.linksInto(id)).filter((link) => own.has(link.derivation));
    });
  }
}

function shapeOf(known: Omit<Shape, "isDefined" | "columns" | "isOpen">): Shape {
  const { record, jobs, ddl, profiles } = known;
  const mentions = ddl.map((mention) => ({ id: "", seen: 0, mention }));
  const isCreated = ddl.some((mention) => mention.ddl.action === "define");
  const isMade =
    isCreated ||
    isBareQuery(known) ||
    jobs.some(({ mode }) => mode === "overwrite") ||
    profiles.some(({ contentDigest }) => contentDigest !== undefined);
  const schema = isCreated || record.partial ? schemaOf(mentions) : record;
  return {
    ...known,
    isDefined: isMade && droppedBy(mentions) === undefined,
    columns: schema?.columns ?? [],
    isOpen: !schema || schema.partial === true,
  };
}

export function isBareQuery({
  record,
  jobs,
  profiles,
}: Pick<Shape, "record" | "jobs" | "profiles">): boolean {
  return record.kind === "query" && jobs.length > 0 && profiles.length === 0;
}

export function columnOf(
  { columns }: { readonly columns: readonly Column[] },
  name: string,
): Column | undefined {
  return (
    columns.find((column) => column.name === name) ??
    columns.find((column) => column.name.toLowerCase() === name.toLowerCase())
  );
}

/** As its documentation or its contract has it. */
export function documentedColumn({ profiles }: Shape, name: string): Column | undefined {
  return columnOf({ columns: profiles.flatMap(({ documentedColumns }) => documentedColumns ?? []) }, name);
}
