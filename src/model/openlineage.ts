/** What every OpenLineage event and facet that we write must carry. */
const PRODUCER = "urn:knockon";
const SPEC = "https://openlineage.io/spec";
const CORE = `${SPEC}/2-0-2/OpenLineage.json#/$defs`;

function standard(version: string, name: string): string {
  return `${SPEC}/facets/${version}/${name}.json#/$defs/${name}`;
}

const FACET_SCHEMAS = {
  columnLineage: standard("1-2-0", "ColumnLineageDatasetFacet"),
  dataQualityAssertions: standard("1-1-0", "DataQualityAssertionsDatasetFacet"),
  datasetType: standard("1-0-1", "DatasetTypeDatasetFacet"),
  documentation: standard("1-1-0", "DocumentationDatasetFacet"),
  errorMessage: standard("1-0-1", "ErrorMessageRunFacet"),
  externalQuery: standard("1-0-2", "ExternalQueryRunFacet"),
  jobType: standard("2-0-4", "JobTypeJobFacet"),
  lineage: `${SPEC}/facets/1-0-0/LineageFacet.json#/$defs/LineageJobFacet`,
  outputStatistics: standard("1-0-2", "OutputStatisticsOutputDatasetFacet"),
  ownership: standard("1-0-1", "OwnershipDatasetFacet"),
  runTags: standard("1-0-0", "TagsRunFacet"),
  jobTags: standard("1-0-0", "TagsJobFacet"),
  schema: standard("1-2-0", "SchemaDatasetFacet"),
  sql: standard("1-1-0", "SQLJobFacet"),
  symlinks: standard("1-0-1", "SymlinksDatasetFacet"),
  tags: standard("1-0-0", "TagsDatasetFacet"),
  // Our own, which docs/openlineage.md describes.
  knockon_dataset: `${CORE}/DatasetFacet`,
  knockon_freshness: `${CORE}/InputDatasetFacet`,
  knockon_gaps: `${CORE}/JobFacet`,
  knockon_lineage: `${CORE}/DatasetFacet`,
} as const;

export function facet(kind: keyof typeof FACET_SCHEMAS, fields: object): object {
  return { _producer: PRODUCER, _schemaURL: FACET_SCHEMAS[kind], ...fields };
}

/** A run, job or dataset event, as the keys of `body` decide. */
export function eventOf(eventTime: string, body: object): object {
  const kind = "run" in body ? "RunEvent" : "job" in body ? "JobEvent" : "DatasetEvent";
  return { eventTime, producer: PRODUCER, schemaURL: `${CORE}/${kind}`, ...body };
}
