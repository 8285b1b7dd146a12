import type { DatasetId, DatasetRecord, GraphNode, NodeId } from "../../model/graph.js";
import { append, ensure, unique } from "../../model/knowledge/collections.js";
import { Families } from "../../model/knowledge/families.js";
import type { Identity, Meaning } from "../../model/knowledge/identity.js";
import { filingOf, type SeenMention } from "../../model/knowledge/mention.js";
import { type Name, stemOf } from "../../model/knowledge/names.js";
import { columnSpeller, schemaOf } from "../../model/knowledge/schema.js";
import { ANY_COLUMN, type Gap } from "../../model/lineage.js";
import { indexKey, type Parameter } from "../database/database.js";
import { NOW } from "../database/schema.js";
import { holds, isValid, lastSighting } from "../sightings.js";
import { describe, exists } from "./describe.js";
import { Shards } from "./shards.js";
import type { Snapshot } from "./snapshot.js";

/** A dataset within one read. */
export interface Dataset {
  readonly id: DatasetId;
  readonly identity: Identity;
  readonly nodes: Map<string | null, GraphNode>;
  record?: DatasetRecord;
  spell?: (column: string) => string;
}

interface MentionRow {
  readonly id: string;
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
    select m.id, m.body,
      case when m.type in ('use', 'columns') then (select s.valid_from ${sayings} ${holds("s", at)} limit 1)
        else (select max(${seen}) ${sayings} ${isValid("s", at)}) end as seen,
      case when m.type = 'link' or (m.type = 'report' and m.body like '%"planned":true%')
        then (select max(${lastSighting("s.fact_id", "confirmed", at)}) ${sayings} ${isValid("s", at)}) end as confirmed
    from mentions m where ${where}`;
}

const DECIDING = mentionsQuery("m.stem in ? and m.type <> 'columns'", "@at");
const COLUMNS = mentionsQuery("m.stem in ? and m.type = 'columns'", "@at");
const LINKS_NOW = mentionsQuery("m.stem in ? and m.type = 'link'", NOW);

/** Turns names as given into datasets and nodes, loading only the families that a question meets. */
export class DatasetIndex {
  readonly shards = new Shards(this);
  private readonly families = new Families();
  private readonly byIdentity = new Map<Identity, Dataset>();
  private readonly all: Dataset[] = [];
  private readonly nodes: GraphNode[] = [];

  constructor(private readonly snapshot: Snapshot) {}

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
    return ids.flatMap((id) => this.all[id - 1] ?? []);
  }

  /** All datasets of the families in which some name or label has one of these endings; by default, of all. */
  async find(endings?: readonly string[]): Promise<Dataset[]> {
    const stems = await (endings
      ? this.stemsWhere("ending in ?", endings.map(indexKey))
      : this.stemsWhere("1 = 1"));
    return (await this.inFamilies(stems)).filter(({ identity }) => exists(identity));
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
    return rows.map(({ stem, body }) => (body ? filingOf(JSON.parse(body)).stem : stem));
  }

  /** Gives each its `record`, which nodes need for the spelling of columns. */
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
      dataset.record = describe(
        dataset.id,
        dataset.identity,
        schema,
        used.get(dataset) ?? [],
        this.snapshot.at,
      );
    }
  }

  /** The dataset must be described. */
  node(dataset: Dataset, column: string | null): GraphNode {
    return (
      dataset.nodes.get(column) ??
      ensure(dataset.nodes, column, () => {
        dataset.spell ??= columnSpeller(dataset.record?.columns ?? []);
        const spelled = column === null || column === ANY_COLUMN ? column : dataset.spell(column);
        return ensure(dataset.nodes, spelled, () => {
          const node = { id: this.nodes.length + 1, dataset: dataset.id, column: spelled };
          this.nodes.push(node);
          return node;
        });
      })
    );
  }

  owning(nodes: readonly NodeId[]): Dataset[] {
    return this.withIds(unique(nodes.flatMap((id) => this.nodes[id - 1]?.dataset ?? [])));
  }

  private datasetOf(identity: Identity): Dataset {
    return ensure(this.byIdentity, identity, () => {
      const dataset = { id: this.all.length + 1, identity, nodes: new Map() };
      this.all.push(dataset);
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
      for (const { id, body, seen, confirmed } of rows)
        if (seen !== null)
          found.push({ id, mention: JSON.parse(body), seen, confirmed: confirmed ?? undefined });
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
