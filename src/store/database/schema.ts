import type { Session } from "./database.js";

/**
 * Each table, with the columns of its key. Times are milliseconds, ids are hashes, and users' text is JSON in `body`.
 * Long ones may be stored compressed (`compression.ts`).
 */
const CURRENT_KEYS = {
  // The version and the revision; what each of the last 10,000 commits changed, in commit order.
  state: ["id"],
  changes: ["revision"],
  // What was said, and what a scan reports of each fact.
  documents: ["id"],
  facts: ["id"],
  summaries: ["fact_id"],
  // The last version of each event file and set of logs that a scan took in.
  imports: ["id"],
  // The hashed identifiers of the files that no reader takes, by folder.
  unread_files: ["id"],
  // The questions that each analysis asked, and the same by stem.
  analyses: ["fact_id"],
  uses: ["stem", "fact_id"],
  // Claims whose schema differs from one that an analysis rests on, so that repeating them needs settling.
  dissenters: ["fact_id"],
  // What is said about names; which fact says it, from when to when.
  mentions: ["id"],
  sayings: ["mention_id", "fact_id", "valid_from"],
  // For search: the words that hold each piece, and the stems that hold each pair of words.
  suffixes: ["suffix", "word"],
  postings: ["term", "batch"],
  // Rules, owners, declared names, and gaps that belong to no derivation.
  notes: ["id"],
  // One job's way of making one output. Its set of edges is hashed without positions, and is listed under each input.
  derivations: ["id"],
  edge_sets: ["id"],
  edge_inputs: ["input_id", "set_id"],
  // The graph index: a row for each dataset, and the names and inputs that each is filed under.
  graph_rows: ["key"],
  graph_terms: ["term", "key"],
  // Raw events, their distinct contents (`parts`), and when each run made its claim (`sightings`).
  jobs: ["id"],
  events: ["at", "id"],
  parts: ["id"],
  runs: ["id"],
  sightings: ["fact_id", "confirmed", "at", "witness"],
  measurements: ["name_id", "at", "id"],
  refusals: ["id"],
  // How far history was pruned, the ids of pruned events, and the parents of pruned runs.
  prunings: ["horizon"],
  pruned_events: ["id"],
  pruned_runs: ["id"],
  // Query logs: runs packed by four weeks, their counts, what SELECTs read, and when a read would have shown.
  executions: ["fact_id", "period"],
  tallies: ["fact_id"],
  readings: ["name_id", "fact_id"],
  coverage: ["id"],
  // People's decisions and records.
  retirements: ["subject", "at"],
  sign_offs: ["digest", "id"],
  label_decisions: ["id"],
  edge_reviews: ["id"],
  checks: ["id"],
  erasures: ["id"],
  erasure_evidence: ["request", "id"],
  plans: ["id"],
  defects: ["origin", "id"],
  incidents: ["id"],
  deliveries: ["id"],
  // Credentials under their hashes, the salt of masked names, and the audit log.
  tokens: ["id"],
  logins: ["id"],
  salts: ["id"],
  audit: ["at", "id"],
} as const satisfies Record<string, readonly string[]>;

/** With the tables that only a migration meets. */
export const KEYS = { ...CURRENT_KEYS, edges: ["set_id", "input_id"] } as const;
export type Table = keyof typeof KEYS;
export const TABLES = Object.keys(CURRENT_KEYS) as Table[];

/** The `valid_to` of what is still so. */
export const FOREVER = Number.MAX_SAFE_INTEGER;
/** The time of a question about the present. */
export const NOW = FOREVER - 1;

/**
 * Converts the rows that an older store holds. It runs inside the migration's one transaction, and not at all in a
 * new store, so tables and columns are made by SQL steps. `report` tells the user what is being done.
 */
export type CodeStep = (session: Session, report: (step: string, done: number) => void) => Promise<void>;
