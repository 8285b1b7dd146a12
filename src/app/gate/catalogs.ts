import { keyOf, type Shape } from "../../analysis/change/version.js";
import type { TableSchema } from "../../model/dataset.js";
import type { DatasetObservation } from "../../model/observation.js";
import type { ReadDocument } from "../../store/write/documents.js";

/** A document that `amend` leaves alone stays the same object, so that it is not compared again. */
function amended(
  documents: readonly ReadDocument[],
  amend: (said: DatasetObservation) => DatasetObservation,
): ReadDocument[] {
  return documents.map((document) => {
    const observations = document.observations.map((said) => (said.type === "dataset" ? amend(said) : said));
    const isSame = observations.every((said, index) => said === document.observations[index]);
    return isSame ? document : { ...document, observations };
  });
}

function nameOf({ dataset, environment }: DatasetObservation): string {
  return keyOf({ ...dataset, environment });
}

/** A catalog that only one side has is lent to the other, or every star would seem to have changed. */
export function withCatalogsOf(own: readonly ReadDocument[], other: readonly ReadDocument[]): ReadDocument[] {
  const schemas = new Map<string, TableSchema>();
  for (const said of other.flatMap(({ observations }) => observations))
    if (said.type === "dataset" && said.schema) schemas.set(nameOf(said), said.schema);
  return amended(own, (said) => {
    const schema = said.schema ?? schemas.get(nameOf(said));
    return schema === said.schema ? said : { ...said, schema };
  });
}

export function withoutGhosts(
  documents: readonly ReadDocument[],
  ghosts: readonly { shape: Shape; columns: readonly string[] }[],
): ReadDocument[] {
  const lost = new Map(
    ghosts.flatMap(({ shape, columns }) => shape.profiles.map((said) => [said, columns] as const)),
  );
  return amended(documents, (said) => {
    const names = lost.get(said);
    if (!names || !said.schema) return said;
    return {
      ...said,
      schema: { ...said.schema, columns: said.schema.columns.filter(({ name }) => !names.includes(name)) },
    };
  });
}
