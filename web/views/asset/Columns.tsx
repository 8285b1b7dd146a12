import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import type { AssetDetail, ColumnDetail } from "../../../src/analysis/show.js";
import { assetText } from "../../../src/model/app-links.js";
import type { Column } from "../../../src/model/dataset.js";
import { compareText, uniqueBy } from "../../../src/model/knowledge/collections.js";
import { edgeKind } from "../../../src/report/words.js";
import { useAnswer } from "../../api/queries.js";
import { assetLink, type Named } from "../../shell/router.js";
import { Badge } from "../../ui/badges.js";
import { Card, List, Table } from "../../ui/layout.js";
import { AssetLink } from "../../ui/text.js";
import type { About } from "./AssetFrame.js";

export function Columns({ about, asset }: { about: About; asset: AssetDetail }): ReactNode {
  const { columns, partial, environment, usage } = asset;
  const privacy = useAnswer("privacy", {
    ...about,
    asset: assetText({ ...asset.asset, column: null }),
    limit: 0,
  });
  const labelsOf = ({ name }: Column): { label: string; from: string }[] =>
    uniqueBy(
      (privacy.data?.sources ?? []).flatMap((source) =>
        source.column === name ? source.classifications : [],
      ),
      ({ label }) => label,
    );
  const reads = new Map(usage?.columns.map(({ column, count }) => [column, count]));
  if (columns.length === 0) {
    return (
      <Card title="Columns">
        <p className="card-body muted">No source lists its columns.</p>
      </Card>
    );
  }
  const named = ({ name }: Column): Named => ({
    ...asset.asset,
    environment,
    column: name,
  });
  return (
    <Card title="Columns" note={partial ? `${columns.length} known; it may have more` : columns.length}>
      <Table
        label="Columns"
        items={columns}
        isChosen={({ name }) => name === asset.asset.column}
        columns={{
          Name: (column) => (
            <>
              <a className="name" href={assetLink("asset", named(column))}>
                {column.name}
              </a>{" "}
              {labelsOf(column).map(({ label, from }) => (
                <a
                  key={label}
                  className="badge warn"
                  href={assetLink("privacy", named(column))}
                  title="See where it went"
                >
                  <Lock /> {from === "name" ? `${label}, by its name` : label}
                </a>
              ))}
              {column.tags
                ?.filter((tag) => !labelsOf(column).some(({ label }) => label === tag))
                .map((tag) => (
                  <Badge key={tag}>{tag}</Badge>
                ))}
              {asset.terms
                .filter((tie) => tie.column === column.name)
                .map(({ term, description }) => (
                  <Badge key={term} tone="info" title={description}>
                    {term}
                  </Badge>
                ))}
              {column.description && <p className="muted small">{column.description}</p>}
            </>
          ),
          Type: columns.some(({ type }) => type) && (({ type }) => <span className="place">{type}</span>),
          Reads:
            reads.size > 0 &&
            (({ name }) => (reads.get(name) ?? 0).toLocaleString("en-US") + (reads.has("*") ? "+" : "")),
          Follow: (column) => (
            <span className="links">
              <a href={assetLink("lineage", named(column))}>Lineage</a>
              <a href={assetLink("impact", named(column))}>Impact</a>
            </span>
          ),
        }}
      />
    </Card>
  );
}

export function OneColumn({ asset, column }: { asset: AssetDetail; column: ColumnDetail }): ReactNode {
  const { type, description } = asset.columns.find(({ name }) => name === column.name) ?? {};
  const edges = [
    ...column.incoming.map((edge) => ({ edge, way: "From", other: edge.from })),
    ...column.outgoing.map((edge) => ({ edge, way: "Into", other: edge.to })),
  ].sort((a, b) => compareText(a.edge.type, b.edge.type));
  return (
    <Card
      title={column.name}
      note={type}
      actions={
        <a
          className="button primary"
          href={assetLink("impact", { ...asset.asset, environment: asset.environment }, { change: "drop" })}
        >
          What if it is dropped?
        </a>
      }
    >
      {description && <p className="card-body description">{description}</p>}
      {edges.length === 0 && <p className="card-body muted">No known edge enters or leaves this column.</p>}
      <List items={edges} most={5}>
        {({ edge, way, other }) => (
          <>
            <span className="muted way">{way}</span>
            <div className="grow">
              <AssetLink to={other} /> {other.column === null && <span className="muted">(its rows)</span>}
              {edge.subtype !== "IDENTITY" && <span className="clipped place">{edge.expression}</span>}
            </div>
            <Badge>{edgeKind(edge)}</Badge>
          </>
        )}
      </List>
    </Card>
  );
}
