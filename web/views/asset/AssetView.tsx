import type { ReactNode } from "react";
import type { AssetDetail } from "../../../src/analysis/show.js";
import type { QualifiedName } from "../../../src/model/dataset.js";
import { durationText } from "../../../src/model/duration.js";
import { uniqueBy } from "../../../src/model/knowledge/collections.js";
import { usageFacts } from "../../../src/report/usage-text.js";
import { useAnswer } from "../../api/queries.js";
import { BlindSpots } from "../../ui/BlindSpots.js";
import { Badge, StatusBadges, TierBadge } from "../../ui/badges.js";
import { Card, Facts, List } from "../../ui/layout.js";
import { Sql } from "../../ui/Sql.js";
import { spanOf } from "../../ui/sql-span.js";
import { Loaded } from "../../ui/states.js";
import { AssetLink, capital, PlaceText } from "../../ui/text.js";
import { type About, AssetFrame, type Subject } from "./AssetFrame.js";
import { Charts } from "./Charts.js";
import { Columns, OneColumn } from "./Columns.js";
import { Runs, SchemaHistory } from "./history.js";
import { Contracts } from "./promises.js";

export function AssetView(): ReactNode {
  return <AssetFrame View={Overview} />;
}

function Overview({ about }: Subject): ReactNode {
  const detail = useAnswer("show", about);
  return (
    <Loaded answer={detail}>
      {(asset) => (
        <div key={asset.name} className="page stack">
          <BlindSpots gaps={asset.gaps} />
          <div className="split">
            <div className="stack">
              {asset.column && <OneColumn asset={asset} column={asset.column} />}
              <Columns about={about} asset={asset} />
              <Contracts about={about} />
              <Runs about={about} />
              <Code about={about} asset={asset} />
            </div>
            <div className="stack">
              <Summary asset={asset} />
              <Charts about={about} column={asset.asset.column} />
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
            ...Object.fromEntries(
              usageFacts(asset.usage, asset.column?.name, false).map(([term, words]) => [
                capital(term),
                words,
              ]),
            ),
            "Fresh within": freshWithinSeconds !== undefined && durationText(freshWithinSeconds),
            Terms: uniqueBy(asset.terms, ({ term }) => term).map(({ term, description: meaning }) => (
              <Badge key={term} tone="info" title={meaning}>
                {term}
              </Badge>
            )),
            Tags: tags.map((tag) => <Badge key={tag}>{tag}</Badge>),
            "Also called": aliases.map(({ name }) => name).join(", "),
            "Defined in": at && <PlaceText at={at} />,
          }}
        />
      </div>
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
  const edge = asset.column?.incoming.find(({ type }) => type === "DIRECT") ?? asset.column?.incoming[0];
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
