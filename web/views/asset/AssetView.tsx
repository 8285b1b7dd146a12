import type { ReactNode } from "react";
import type { AssetDetail, ColumnDetail } from "../../../src/analysis/show.js";
import type { Column, QualifiedName } from "../../../src/model/dataset.js";
import { durationText } from "../../../src/model/duration.js";
import { uniqueBy } from "../../../src/model/knowledge/collections.js";
import { edgeKind } from "../../../src/report/words.js";
import { useAnswer } from "../../api/queries.js";
import { assetLink } from "../../shell/router.js";
import { BlindSpots } from "../../ui/BlindSpots.js";
import { Badge, StatusBadges, TierBadge } from "../../ui/badges.js";
import { Card, Facts, List, Table } from "../../ui/layout.js";
import { Sql } from "../../ui/Sql.js";
import { spanOf } from "../../ui/sql-span.js";
import { Loaded } from "../../ui/states.js";
import { AssetLink, PlaceText } from "../../ui/text.js";
import { type About, AssetFrame, type Subject } from "./AssetFrame.js";
import { Charts } from "./Charts.js";
import { Runs, SchemaHistory } from "./history.js";
import { Contracts } from "./promises.js";

export function AssetView(): ReactNode {
  return <AssetFrame View={Overview} />;
}

function Overview({ about, detail }: Subject): ReactNode {
  return (
    <Loaded answer={detail}>
      {(asset) => (
        <div key={asset.name} className="page stack">
          <BlindSpots gaps={asset.gaps} />
          <div className="split">
            <div className="stack">
              {asset.column && <OneColumn asset={asset} column={asset.column} />}
              <Columns asset={asset} />
              <Contracts about={about} />
              <Runs about={about} />
              <Code about={about} asset={asset} />
            </div>
            <div className="stack">
              <Summary asset={asset} />
              <Charts about={about} />
              <Neighbours title="Made from" names={asset.writtenBy.flatMap(({ inputs }) => inputs)} />
              <Neighbours
                title="Read by"
                names={asset.readBy.flatMap(({ output }) => (output.kind === "test" ? [] : output))}
              />
              <SchemaHistory versions={asset.schemaVersions} />
            </div>
          </div>
        </div>
      )}
    </Loaded>
  );
}

function Summary({ asset }: { asset: AssetDetail }): ReactNode {
  const { description, contacts, tier, status, tags, aliases, at, freshWithinSeconds, dropped } = asset;
  return (
    <Card title="About">
      <div className="card-body stack">
        {dropped && <p className="notice bad">It was dropped, and something still reads it.</p>}
        {description && <p className="description">{description}</p>}
        <Facts
          facts={{
            Owner:
              contacts.length === 0
                ? "None"
                : contacts.map(({ owner, contacts: ways }) => (
                    <span key={owner}>
                      {owner} <span className="muted">{Object.values(ways).join(", ")}</span>
                    </span>
                  )),
            Tier: <TierBadge tier={tier} always />,
            State: <StatusBadges status={status} />,
            "Fresh within": freshWithinSeconds !== undefined && durationText(freshWithinSeconds),
            Tags: tags.map((tag) => <Badge key={tag}>{tag}</Badge>),
            "Also called": aliases.map(({ name }) => name).join(", "),
            "Defined in": at && <PlaceText at={at} />,
          }}
        />
      </div>
    </Card>
  );
}

function Columns({ asset }: { asset: AssetDetail }): ReactNode {
  const { columns, partial, environment } = asset;
  if (columns.length === 0) {
    return (
      <Card title="Columns">
        <p className="card-body muted">No source lists its columns.</p>
      </Card>
    );
  }
  const named = ({ name }: Column): Parameters<typeof assetLink>[1] => ({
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
              {column.tags?.map((tag) => (
                <Badge key={tag}>{tag}</Badge>
              ))}
              {column.description && <p className="muted small">{column.description}</p>}
            </>
          ),
          Type: columns.some(({ type }) => type) && (({ type }) => <span className="place">{type}</span>),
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

function OneColumn({ asset, column }: { asset: AssetDetail; column: ColumnDetail }): ReactNode {
  const { type, description } = asset.columns.find(({ name }) => name === column.name) ?? {};
  const edges = [
    ...column.incoming.map((edge) => ({ edge, way: "From", other: edge.from })),
    ...column.outgoing.map((edge) => ({ edge, way: "Into", other: edge.to })),
  ];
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
      <List items={edges}>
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

function Neighbours({ title, names }: { title: string; names: readonly QualifiedName[] }): ReactNode {
  const distinct = uniqueBy(names, ({ namespace, name }) => JSON.stringify([namespace, name]));
  if (distinct.length === 0) return null;
  return (
    <Card title={title} note={distinct.length.toLocaleString("en-US")}>
      <List items={distinct} most={6}>
        {({ namespace, name }) => <AssetLink to={{ namespace, dataset: name }} />}
      </List>
    </Card>
  );
}

function Code({ about, asset }: { about: About; asset: AssetDetail }): ReactNode {
  const [edge] = asset.column?.incoming ?? [];
  const answer = useAnswer("code", { ...about, line: edge?.at?.line });
  return (
    <Loaded answer={answer}>
      {(jobs) =>
        jobs.map((code) => (
          <Card
            key={code.job.namespace + code.job.name}
            title={code.writtenAs ? "Compiled SQL" : "SQL"}
            note={`${code.writtenAs?.file ?? code.file ?? code.job.name}${code.cut ? " (a part)" : ""}`}
          >
            <Sql
              label={`SQL of ${code.job.name}`}
              text={code.text}
              firstLine={code.firstLine}
              span={edge && spanOf(code, edge)}
            />
          </Card>
        ))
      }
    </Loaded>
  );
}
