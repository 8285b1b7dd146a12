const OPENLINEAGE_FACETS = `
  JobTypeJob SQLJob SourceCodeJob SourceCodeLocationJob OwnershipJob DocumentationJob ParentRun NominalTimeRun
  ProcessingEngineRun ExternalQueryRun ErrorMessageRun SchemaDataset SymlinksDataset DatasourceDataset
  ColumnLineageDataset DocumentationDataset LifecycleStateChangeDataset DataQualityAssertionsDataset
  OutputStatisticsOutputDataset`
  .trim()
  .split(/\s+/)
  .map((facet) => `/${facet}Facet.json#/$defs/${facet}Facet","`);

/**
 * Text that the `body` of many rows has in common. A compressed body may copy from it, as from its own beginning.
 * Stored rows point into it by position, so it must NEVER change: another dictionary needs another mark in
 * `compression.ts`.
 */
export const DICTIONARY = [
  // SQL
  `CREATE OR REPLACE TABLE VIEW INSERT INTO SELECT DISTINCT FROM LEFT JOIN INNER JOIN WHERE GROUP BY `,
  `ORDER BY CASE WHEN THEN ELSE END AS IS NOT NULL AND UNION ALL insert into create or replace view `,
  `select distinct left join inner join group by order by case when then else end as is not null and `,
  String.raw`union all coalesce(cast(count(*) sum( over (partition by \nwhere \nfrom \n        ,\n    `,
  // OpenLineage events
  ...OPENLINEAGE_FACETS,
  `https://github.com/apache/airflow/tree/providers-openlineage/","_schemaURL":"https://openlineage.io/spec/facets/1-0-`,
  `":{"_producer":"https://github.com/OpenLineage/OpenLineage/tree/1./integration/spark","_schemaURL":"`,
  `","schemaURL":"https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent"`,
  `"processingType":"BATCH","integration":"","jobType":"processing_engine":{"version":"openlineageAdapterVersion":"`,
  `"nominalStartTime":"nominalEndTime":"dataSource":{"uri":"symlinks":{"identifiers":[{"sql":{"query":"`,
  `"columnLineage":{"fields":{"inputFields":[{"namespace":"","field":"","transformations":[{"type":"DIRECT",`,
  `"subtype":"IDENTITY","description":"","masking":false}]},"facets":{"schema":{"fields":[{"name":"`,
  `{"eventType":"START","eventTime":"20{"eventType":"COMPLETE","eventTime":"20+00:00","producer":"https://`,
  `","run":{"runId":""},"job":{"namespace":"airflow","name":""},"inputs":[{"namespace":"`,
  `"}],"outputs":[{"namespace":"","outputFacets":{"outputStatistics":{"rowCount":`,
  // Runs
  `,"last":1,"started":1,"registers":[["end",["20",{"state":"COMPLETE","at":1}]],["job",["20"}]],["part `,
  String.raw`",1]],["in [\"\"] name",["20",1]],["out [\"\"] rows",["20"run parentRunId",["20`,
  // Facts
  `","document":"","subject":{"type":"claim","ran":true,"inputs":[{"namespace":"`,
  `","symlinks":[]},{"namespace":"","symlinks":[]}],"outputs":[{"namespace":"","symlinks":[]}],"job":{"namespace":"`,
  `{"type":"claim","job":{"namespace":""},"ran":true,"inputs":[{"namespace":"`,
  `","document":"","subject":{"type":"query","job":{"namespace":""},"sql":{"text":"select `,
  `","document":"./target/manifest.json","subject":{"type":"dataset","dataset":{"namespace":"dbt://`,
  `.sql","subject":{"type":"job","job":{"namespace":".sql"},"origin":"code","sql":{"text":"create table `,
  `","defaultDatabase":"","defaultSchema":"","writtenAs":{"file":"","lines":[1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,`,
  `"target":{"namespace":"","dependsOn":[{"namespace":"","traits":{"settings":{"environment":"`,
  `"stated":[{"output":{"namespace":""},"mode":"overwrite","edges":[{"from":{"namespace":"","dataset":"","column":"`,
  `"},"to":{"namespace":"","type":"INDIRECT","subtype":"TRANSFORMATION","certainty":"exact","expression":"`,
  `"reads":[{"namespace":"}],"alignments":[],"gaps":[]}`,
  `{"path":"","format":"sql:","fingerprint":"{"code":"","message":"","fix":"`,
  // Derivations
  `{"job":{"namespace":""},"document":"","origin":"run","mode":"append","output":{"namespace":"`,
  `","origin":"code","mode":"overwrite","modeKnown":true,"at":{"file":"","opaque":true},{"namespace":"`,
  `"}],"alignments":[],"hashes":{"rows":"","columns":[[""]]},"gaps":[],"targets":["`,
  // Analyses and their summaries
  `","basis":{"analyser":2,"dialect":"","answers":[{"about":"table","name":{"namespace":""},"digest":"`,
  `"},{"about":"routine","name":{"namespace":""}],"uses":[""],"defines":[],"sound":[]}}"],"sound":[{"namespace":"`,
  `{"jobs":0,"edges":0,"names":[{"namespace":"{"jobs":1,"edges":"}],"gaps":[]}`,
  // Logged queries
  `{"users":[["",{"dated":1,"undated":0,"first":1}]],"days":[[2,1]],"hours":[[{"users":[""],"bytes":"`,
  `"},"certainty":"exact","columns":[{"column":"","certainty":"exact","named":true},{"column":"`,
  `","certainty":"exact","named":true}],"gaps":[],"stated":false,"at":{"file":"`,
  // Mentions
  `{"type":"profile","kind":"table","labels":["","model."],"tags":[""],"owners":["","description":"The `,
  `","documentedColumns":[{"name":"","meta":{"uniqueKeys":[["kind":"test","kind":"view","partial":true`,
  `{"type":"link","name":{"namespace":""},"other":{"namespace":"{"type":"label","name":{"namespace":""},"label":"`,
  `{"type":"ddl","name":{"namespace":""},"ddl":{"action":"define","kind":"table","schema":{"columns":[{"name":"`,
  `"}]},"inferredKeys":[[""]]},"dialect":"","document":"./models/.sql","step":0,"at":{"file":"models/`,
  `.sql","line":1,"column":1}}}","type":"varchar"},{"name":"","type":"timestamp"},{"name":"`,
  `","type":"string"},{"name":"","type":"numeric"},{"name":"","type":"text"},{"name":"_id","type":"int"},{"name":"`,
  `{"type":"report","name":{"namespace":""},"planned":true}{"type":"columns","name":{"namespace":""},"columns":["`,
  `{"type":"use","name":{"namespace":""},"written":true}`,
  ...["bigquery", "databricks", "duckdb", "redshift", "snowflake", "postgres"].map(
    (dialect) => `"},"dialect":"${dialect}","namespace":"${dialect}","name":"`,
  ),
].join("");
