/** Turns the edge sets of a version 1 store, which had a row of JSON tuples for each input, into today's form. */
import { groupBy, unique } from "../../model/knowledge/collections.js";
import { digest } from "../../model/knowledge/digest.js";
import type { ColumnEdge, Recipe, Slice } from "../../model/knowledge/fact.js";
import type { Place } from "../../model/lineage.js";
import { EXPOSURES } from "../../model/privacy.js";
import type { Row, Session } from "../database/database.js";
import { encodeDerivation } from "../write/derivations.js";
import { type EdgeSet, saveEdgeSets } from "../write/edge-sets.js";

/** A place was `[line, column]` in its slice's `file`, or whole if it was elsewhere. */
type OldPlace = readonly [number, number] | Place | null;

interface OldSlice {
  readonly name: Slice["name"];
  readonly file?: string;
  readonly edges: readonly (readonly [
    from: string | null,
    to: string | null,
    type: ColumnEdge["type"],
    subtype: ColumnEdge["subtype"],
    flags: number,
    except: readonly string[] | null,
    expression: string | null,
    at: OldPlace,
  ])[];
  readonly reads: readonly (readonly [column: string | null, flags: number, at: OldPlace])[];
}

const [POSSIBLE, MASKING, STAR, INERT, WRITTEN, EXPOSURE] = [1, 2, 4, 8, 16, 32];
const FACTS_AT_ONCE = 500;

/** A derivation's id and hashes follow from its edge set, so they are made anew. The next scan then finds it unchanged. */
export async function convertEdgeSets(
  session: Session,
  report: (step: string, done: number) => void,
): Promise<void> {
  for (let [after, done] = ["", 0]; ; ) {
    const sql = `select distinct fact_id from derivations where fact_id > ? order by fact_id limit ${FACTS_AT_ONCE}`;
    const facts = (await session.all<{ fact_id: string }>(sql, after)).map((row) => row.fact_id);
    if (facts.length === 0) return;
    await convert(session, facts);
    after = facts.at(-1) ?? "";
    done += facts.length;
    report("packing edges", done);
  }
}

async function convert(session: Session, facts: readonly string[]): Promise<void> {
  type OldRow = Row & { fact_id: string; set_id: string; valid_from: number; body: string };
  // The latest form of a set comes last, and so gives the places that are kept.
  const old = await session.all<OldRow>(
    "select * from derivations where fact_id in ? order by valid_to",
    facts,
  );
  const sql = "select set_id, body from edges where set_id in ?";
  const slices = groupBy(
    await session.all<{ set_id: string; body: string }>(sql, unique(old.map((row) => row.set_id))),
    (row) => row.set_id,
  );
  const sets = new Map<string, EdgeSet>();
  const rows = new Map<string, Row>();
  for (const row of old) {
    const { targets: _, ...recipe }: Recipe & { targets: unknown } = JSON.parse(row.body);
    const own = (slices.get(row.set_id) ?? []).map(({ body }) => unpack(JSON.parse(body)));
    const { set, hash, layout, body } = encodeDerivation({ recipe, slices: own }, row.fact_id);
    const id = digest([row.fact_id, hash, row.valid_from]);
    sets.set(set.id, set);
    rows.set(id, { ...row, id, set_id: set.id, hash, layout, body });
  }
  await session.run("delete from derivations where fact_id in ?", facts);
  await session.insert("derivations", [...rows.values()]);
  await saveEdgeSets(session, sets);
}

function unpack({ name, file, edges, reads }: OldSlice): Slice {
  const place = (at: OldPlace): Place | undefined =>
    !at || "line" in at ? (at ?? undefined) : { file, line: at[0], column: at[1] };
  const certainty = (flags: number): ColumnEdge["certainty"] => (flags & POSSIBLE ? "possible" : "exact");
  return {
    name,
    edges: edges.map(([from, to, type, subtype, flags, except, expression, at]) => ({
      ...{ from, to, type, subtype, certainty: certainty(flags), at: place(at) },
      ...{ masking: (flags & MASKING) !== 0, star: (flags & STAR) !== 0, inert: (flags & INERT) !== 0 },
      ...{
        exposure: EXPOSURES[Math.floor(flags / EXPOSURE) - 1],
        except: except ?? undefined,
        expression: expression ?? undefined,
      },
    })),
    reads: reads.map(([column, flags, at]) => ({
      column,
      certainty: certainty(flags),
      written: (flags & WRITTEN) !== 0,
      at: place(at),
    })),
  };
}
