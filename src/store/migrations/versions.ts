/** The versions of the store, each as the steps that lead to it from the one before. */
import type { CodeStep } from "../database/schema.js";

const FIRST_TABLES = `
  create table state (id int primary key, version int, revision int, scanned_at int);
  insert into state values (1, 0, 0, 0);
  create table changes (revision int primary key, at int, body text);

  create table documents (id text primary key, scanned_at int, body text);
  create index documents_by_scan on documents (scanned_at);
  create table facts (id text primary key, document_id text, job_id text, hash text, body text);
  create index facts_by_document on facts (document_id, id, hash);
  create index facts_by_job on facts (job_id);
  create table summaries (fact_id text primary key, document_id text, body text);
  create index summaries_by_document on summaries (document_id);
  create table analyses (fact_id text primary key, analyser int, body text);
  create index analyses_by_analyser on analyses (analyser);
  create table uses (stem text, fact_id text, primary key (stem, fact_id)) without rowid;
  create index uses_by_fact on uses (fact_id);
  create table dissenters (fact_id text primary key) without rowid;

  create table mentions (id text primary key, stem text, ending text, type text, body text);
  create index mentions_by_stem on mentions (stem, type);
  create index mentions_by_ending on mentions (ending, stem);
  create table sayings (
    mention_id text, fact_id text, valid_from int, valid_to int, primary key (mention_id, fact_id, valid_from)
  ) without rowid;
  create index sayings_by_fact on sayings (fact_id, valid_to);
  create table suffixes (suffix text, word text, primary key (suffix, word)) without rowid;
  create table postings (term text, batch text, size int, body text, primary key (term, batch)) without rowid;
  create table notes (id text primary key, fact_id text, hash text, type text, valid_from int, valid_to int, body text);
  create index notes_by_fact on notes (fact_id);
  create index notes_by_type on notes (type, valid_to);

  create table derivations (
    id text primary key, fact_id text, document_id text, job_id text, output_id text, set_id text, hash text,
    layout text, revises int, valid_from int, valid_to int, output text, body text
  );
  create index derivations_by_fact on derivations (fact_id, valid_to);
  create index derivations_by_job on derivations (job_id);
  create index derivations_by_output on derivations (output_id, valid_to);
  create index derivations_by_set on derivations (set_id);
  create table edge_sets (id text primary key, layout text) without rowid;
  create table edges (set_id text, input_id text, body text, primary key (set_id, input_id));
  create index edges_by_input on edges (input_id);

  create table jobs (id text primary key, namespace text, name text, folded_name text, body text);
  create index jobs_by_name on jobs (namespace, name);
  create table events (at int, id text, run_id text, received_at int, body text, primary key (at, id));
  create index events_by_run on events (run_id);
  create table parts (id text primary key, body text);
  create table runs (
    id text primary key, job_id text, fact_id text, parent_id text, state text, created_at int, updated_at int,
    ended_at int, body text
  );
  create index runs_by_time on runs (created_at);
  create index runs_by_job on runs (job_id, created_at);
  create index runs_by_fact on runs (fact_id, created_at);
  create index runs_by_parent on runs (parent_id) where parent_id <> '';
  create table sightings (
    fact_id text, confirmed int, at int, witness text, primary key (fact_id, confirmed, at, witness)
  ) without rowid;
  create table measurements (name_id text, at int, id text, body text, primary key (name_id, at, id));
  create table refusals (id text primary key, received_at int, body text);
  create table prunings (horizon int primary key);
  create table pruned_events (id text primary key) without rowid;
  create table pruned_runs (id text primary key, parent_id text) without rowid;
  create table retirements (subject text, at int, primary key (subject, at)) without rowid;

  create table executions (fact_id text, period int, body text, primary key (fact_id, period));
  create table tallies (fact_id text primary key, body text);
  create table readings (name_id text, fact_id text, body text, primary key (name_id, fact_id));
  create index readings_by_fact on readings (fact_id);
  create table coverage (id text primary key, body text);

  create table sign_offs (digest text, id text, at int, body text, primary key (digest, id));
  create table label_decisions (id text primary key, at int, body text);
  create table edge_reviews (id text primary key, at int, body text);
  create table checks (id text primary key, at int, body text);
  create table erasures (id text primary key, at int, body text);
  create table erasure_evidence (request text, id text, at int, body text, primary key (request, id));
  create table plans (id text primary key, at int, body text);
  create table defects (origin text, id text, at int, body text, primary key (origin, id));

  create table tokens (id text primary key, at int, body text);
  create table logins (id text primary key, expires_at int, body text);
  create table salts (id text primary key, body text);
  create table audit (at int, id text, kind text, who text, body text, primary key (at, id));

  create table incidents (
    id text primary key, number int, trouble text, opened_at int, resolved_at int, suspects text, body text
  );
  create index incidents_by_resolution on incidents (resolved_at);
  create table deliveries (id text primary key, incident_id text, delivered int, held_until int, body text);
  create index deliveries_by_incident on deliveries (incident_id);
  create index deliveries_by_state on deliveries (delivered);
  `;

/**
 * A store's version is the number of these that it has had. Each is a list of SQL texts and code steps, which run in
 * order. Add to the end, and never edit a released one. `without rowid` and the two column types are adapted to
 * PostgreSQL.
 */
export const MIGRATIONS: readonly (readonly (string | CodeStep)[])[] = [
  [FIRST_TABLES],
  [
    `
    create table unread_files (id text primary key, folder text, hashes text, body text);
    alter table state add column needs_vacuum int default 0;
    alter table runs add column private_text int default 0;
    create table imports (id text primary key, fingerprint text, body text);
    drop index mentions_by_ending;
    alter table mentions drop column ending;
    `,
    async (...given) => (await import("./remove-secrets/index.js")).removeSecrets(...given),
    `
    drop table edge_sets;
    create table edge_sets (id text primary key, layout text, topology text, details text);
    create table edge_inputs (input_id text, set_id text, primary key (input_id, set_id)) without rowid;
    create table graph_rows (key text primary key, revision int, record text, wiring text, jobs text);
    create index graph_rows_by_revision on graph_rows (revision);
    create table graph_terms (term text, key text, primary key (term, key)) without rowid;
    alter table state add column indexed int default 0;
    alter table state add column index_version int default 0;
    alter table state add column index_built int default 0;
    `,
    async (session, report) => (await import("./edge-sets.js")).convertEdgeSets(session, report),
    "drop table edges",
    // The steps before this one read and write bodies as version 1 kept them, and those after it as they are now.
    async (...given) => (await import("./compact-rows.js")).compactRows(...given),
    async (...given) => (await import("./redate-future-runs.js")).redateFutureRuns(...given),
  ],
];
