import { ensure } from "../../model/knowledge/collections.js";
import type { AnalysedFact, Fact, Ledger, Saying } from "../../model/knowledge/fact.js";
import type { Mention, Seen } from "../../model/knowledge/mention.js";
import { bodies, indexKey, keysStartingWith, type Session } from "../database/database.js";
import { FOREVER, NOW } from "../database/schema.js";
import { type AnalysisRow, unpackAnalysis } from "../packed-rows.js";
import { lastSighting } from "../sightings.js";

interface SayingRow {
  readonly id: string;
  readonly body: string;
  readonly fact: string;
  readonly seen: number | null;
  readonly confirmed: number | null;
}

const SAYINGS = `
  select m.id, m.body, s.fact_id as fact,
    case when s.valid_from > 0 then s.valid_from else ${lastSighting("s.fact_id", "seen", NOW)} end as seen,
    case when m.type = 'report' then ${lastSighting("s.fact_id", "confirmed", NOW)} end as confirmed
  from mentions m join sayings s on s.mention_id = m.id
  where s.valid_to = ${FOREVER}`;

export class StoredLedger implements Ledger {
  constructor(private readonly session: Session) {}

  async sayingsAbout(stems: readonly string[]): Promise<Saying[]> {
    const sql = `${SAYINGS} and m.stem in ? and m.type <> 'columns'`;
    return sayingsIn(await this.session.all<SayingRow>(sql, stems.map(indexKey)));
  }

  async sayingsBy(facts: readonly string[]): Promise<Saying[]> {
    return sayingsIn(await this.session.all<SayingRow>(`${SAYINGS} and s.fact_id in ?`, facts));
  }

  async stemsStartingWith(prefix: string): Promise<string[]> {
    const sql = "select distinct stem from mentions where stem >= ? and stem < ?";
    return (await this.session.all<{ stem: string }>(sql, ...keysStartingWith(prefix))).map(
      ({ stem }) => stem,
    );
  }

  async stemsUsedAmong(stems: readonly string[]): Promise<string[]> {
    const sql = "select distinct stem from uses where stem in ?";
    return (await this.session.all<{ stem: string }>(sql, stems.map(indexKey))).map(({ stem }) => stem);
  }

  async analysedUsing(stems: readonly string[]): Promise<AnalysedFact[]> {
    const sql = "select * from analyses where fact_id in (select fact_id from uses where stem in ?)";
    return (await this.session.all<AnalysisRow>(sql, stems.map(indexKey))).map(unpackAnalysis);
  }

  async analysed(facts: readonly string[]): Promise<AnalysedFact[]> {
    const sql = "select * from analyses where fact_id in ?";
    return (await this.session.all<AnalysisRow>(sql, facts)).map(unpackAnalysis);
  }

  async facts(ids: readonly string[]): Promise<Fact[]> {
    return bodies(await this.session.all("select body from facts where id in ?", ids));
  }

  /** The facts that another version of the analyser read. */
  async factsNotAnalysedBy(analyser: number): Promise<Fact[]> {
    const outdated = "select fact_id from analyses where analyser < ? or analyser > ?";
    return bodies(
      await this.session.all(`select body from facts where id in (${outdated})`, analyser, analyser),
    );
  }

  async sightingsOf(claims: readonly string[]): Promise<Map<string, Seen>> {
    const rows = await this.session.all<Omit<SayingRow, "body" | "fact">>(
      `select id, ${lastSighting("facts.id", "seen", NOW)} as seen,
         ${lastSighting("facts.id", "confirmed", NOW)} as confirmed
       from facts where id in ?`,
      claims,
    );
    return new Map(
      rows.flatMap(({ id, seen, confirmed }) =>
        seen === null ? [] : [[id, { seen, confirmed: confirmed ?? undefined }]],
      ),
    );
  }
}

function sayingsIn(rows: readonly SayingRow[]): Saying[] {
  const parsed = new Map<string, Mention>();
  return rows.map(({ id, body, fact, seen, confirmed }) => ({
    id,
    mention: ensure(parsed, id, () => JSON.parse(body)),
    fact,
    dormant: seen === null,
    seen: seen ?? 0,
    confirmed: confirmed ?? undefined,
  }));
}
