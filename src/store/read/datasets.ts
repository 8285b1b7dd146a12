import type { DatasetId, DatasetRecord } from "../../model/graph.js";
import { append, ensure, unique } from "../../model/knowledge/collections.js";
import { Families } from "../../model/knowledge/families.js";
import type { Identity, Meaning } from "../../model/knowledge/identity.js";
import { filingStem, type SeenMention } from "../../model/knowledge/mention.js";
import { type Name, nameId, nameKey, stemOf } from "../../model/knowledge/names.js";
import { schemaOf } from "../../model/knowledge/schema.js";
import type { Gap } from "../../model/lineage.js";
import { indexKey, type Parameter } from "../database/database.js";
import { NOW } from "../database/schema.js";
import { holds, isValid, lastSighting } from "../sightings.js";
import { describe, exists } from "./describe.js";
import { Shards } from "./shards.js";
import type { Snapshot } from "./snapshot.js";

/** A dataset within one read. */
export interface Dataset {
  readonly id: DatasetId;
  /** That of its row in the graph index: the id of the first of its names. */
  readonly key: string;
  readonly identity: Identity;
  record?: Omit<DatasetRecord, "id">;
}

interface MentionRow {
  readonly id: string;
  readonly stem: string;
  readonly type: string;
  readonly body: string;
  readonly seen: number | null;
  readonly confirmed: number | null;
}

/**
 * For a use it is enough that something says it, so a table's thousand readers cost one look-up. Only links and
 * planned reports wait for a run to succeed.
 */
function mentionsQuery(where: string, at: number | "@at"): string {
  const sayings = "from sayings s where s.mention_id = m.id and";
  const seen = `case when s.valid_from > 0 then s.valid_from else ${lastSighting("s.fact_id", "seen", at)} end`;
  return `
    select m.id, m.stem, m.type, m.body,
      case when m.type in ('use', 'columns') then (select s.valid_from ${sayings} ${holds("s", at)} limit 1)
        else (select max(${seen}) ${sayings} ${isValid("s", at)}) end as seen,
      case when m.type = 'link' or (m.type = 'report' and m.body like '%"planned":true%')
        then (select max(${lastSighting("s.fact_id", "confirmed", at)}) ${sayings} ${isValid("s", at)}) end as confirmed
    from mentions m where ${where}`;
}

const DECIDING = mentionsQuery("m.stem in ? and m.type <> 'columns'", "@at");
const COLUMNS = mentionsQuery("m.stem in ? and m.type = 'columns'", "@at");
const LINKS_NOW = mentionsQuery("m.stem in ? and m.type = 'link'", NOW);

/** Turns names as given into datasets, loading only the families that it is asked about. */
export class DatasetIndex {
  readonly shards = new Shards(this);
  private readonly families = new Families();
  private readonly byIdentity = new Map<Identity, Dataset>();
  private readonly byId = new Map<DatasetId, Dataset>();
  /** The keys of the stems under which a description has been given that no longer holds. */
  private readonly redescribed = new Set<string>();

  /** `idOf` gives the id of the dataset with this key, where that has to be the same as in a graph. */
  constructor(
    private readonly snapshot: Snapshot,
    private readonly idOf?: (key: string) => DatasetId,
  ) {}

  async load(names: Iterable<Name>): Promise<void> {
    const stems = [...names].map(({ name }) => stemOf(name));
    await this.loadStems(stems);
    await this.shards.load(stems);
  }

  /** The name must be loaded. */
  meaningOf(name: Name): Meaning | undefined {
    return this.families.of(stemOf(name.name)).meaningOf(name);
  }

  /** The dataset that a loaded name surely means. */
  named(name: Name): Dataset | undefined {
    const identity = this.meaningOf(name)?.identity;
    return identity && this.datasetOf(identity);
  }

  /** What is in doubt about a loaded name. A declared wildcard that has shards does match something. */
  gapAbout(name: Name): Gap | undefined {
    const { gap, candidates = [] } = this.meaningOf(name) ?? {};
    return candidates.length === 0 && this.shards.of(name).size > 0 ? undefined : gap;
  }

  /** Whether a loaded name surely means this dataset, or is a wildcard that surely matches it. */
  surelyMeans(name: Name, dataset: Dataset): boolean {
    return this.named(name) === dataset || this.shards.of(name).get(dataset)?.certain === true;
  }

  /** The datasets that a loaded name may mean, and its shards if it is a wildcard. */
  readThrough(name: Name): Dataset[] {
    return [...this.meantBy(name).map(({ dataset }) => dataset), ...this.shards.of(name).keys()];
  }

  /** Each dataset that a loaded name may mean. */
  meantBy(name: Name): { readonly dataset: Dataset; readonly certain: boolean }[] {
    const { identity, candidates = [] } = this.meaningOf(name) ?? {};
    return [...(identity ? [identity] : []), ...candidates].map((each) => ({
      dataset: this.datasetOf(each),
      certain: each === identity,
    }));
  }

  withIds(ids: readonly DatasetId[]): Dataset[] {
    return ids.flatMap((id) => this.byId.get(id) ?? []);
  }

  /** Whether something that was said of its columns may since have been replaced. */
  wasRedescribed({ identity }: Dataset): boolean {
    return (
      this.redescribed.size > 0 &&
      identity.names.some(({ name }) => this.redescribed.has(indexKey(stemOf(name))))
    );
  }

  async all(): Promise<Dataset[]> {
    return (await this.inFamilies(await this.stemsWhere("1 = 1"))).filter(({ identity }) => exists(identity));
  }

  /** Also those that are only named by an alias, a label or a DROP. */
  async inFamilies(stems: readonly string[]): Promise<Dataset[]> {
    await this.loadStems(stems);
    const families = unique(stems.map((stem) => this.families.of(stem)));
    return families.flatMap(({ identities }) => identities.map((identity) => this.datasetOf(identity)));
  }

  /** The stems of a loaded family. */
  stemsWith(stem: string): readonly string[] {
    return this.families.stemsWith(stem);
  }

  /** The stems of the mentions that meet a condition. */
  async stemsWhere(condition: string, ...parameters: Parameter[]): Promise<string[]> {
    const rows = await this.snapshot.ask<{ body: string; stem: string }>(
      stemsQuery(condition),
      ...parameters,
    );
    return rows.map(({ stem, body }) => (body ? filingStem(JSON.parse(body)) : stem));
  }

  /** Gives each its `record`. */
  async describe(datasets: Iterable<Dataset>): Promise<void> {
    const due = unique(datasets)
      .filter(({ record }) => !record)
      .map((dataset) => ({ dataset, schema: schemaOf(dataset.identity.mentions) }));
    const partial = due.filter(({ schema }) => !schema || schema.partial);
    const stems = unique(
      partial.flatMap(({ dataset }) => dataset.identity.names.map(({ name }) => stemOf(name))),
    );
    const used = new Map<Dataset | undefined, SeenMention[]>();
    for (const each of await this.mentions(COLUMNS, stems)) append(used, this.named(each.mention.name), each);
    for (const { dataset, schema } of due) {
      dataset.record = describe(dataset.identity, schema, used.get(dataset) ?? [], this.snapshot.at);
    }
  }

  private datasetOf(identity: Identity): Dataset {
    return ensure(this.byIdentity, identity, () => {
      const key = nameId(identity.names.reduce((a, b) => (nameKey(b) < nameKey(a) ? b : a)));
      const dataset = { id: this.idOf?.(key) ?? this.byId.size + 1, key, identity };
      this.byId.set(dataset.id, dataset);
      return dataset;
    });
  }

  private loadStems(stems: readonly string[]): Promise<void> {
    return this.families.load(stems, async (wanted) => {
      // A late alias joins old facts too, so links count whenever they came.
      const late = this.snapshot.at === NOW ? [] : await this.mentions(LINKS_NOW, wanted);
      for (const each of [...late, ...(await this.mentions(DECIDING, wanted))]) this.families.add(each);
    });
  }

  private async mentions(sql: string, stems: readonly string[]): Promise<SeenMention[]> {
    const found: SeenMention[] = [];
    for await (const rows of this.snapshot.inParts<MentionRow>(sql, stems.map(indexKey))) {
      for (const { id, stem, type, body, seen, confirmed } of rows) {
        if (seen !== null)
          found.push({ id, mention: JSON.parse(body), seen, confirmed: confirmed ?? undefined });
        else if (type === "ddl" || type === "profile" || type === "report") this.redescribed.add(stem);
      }
    }
    return found;
  }
}

/** The key of an unusual stem is a hash, so a mention has to come with it to tell the stem itself. */
function stemsQuery(where: string): string {
  return `
    select stem, case when stem like '%#%'
      then (select body from mentions m where m.stem = found.stem limit 1) else '' end as body
    from (select distinct stem from mentions where ${where}) as found order by stem`;
}
