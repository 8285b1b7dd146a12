import { CircleCheck, Snowflake } from "lucide-react";
import type { ReactNode } from "react";
import type { Incident } from "../../../src/analysis/cause/incident-types.js";
import { assetText } from "../../../src/model/app-links.js";
import { whyVerdict } from "../../../src/report/cause-text.js";
import { contactsText } from "../../../src/report/impact-words.js";
import { useAnswer } from "../../api/queries.js";
import { assetLink, useRoute } from "../../shell/router.js";
import { ActionButton, BY } from "../../ui/ActionButton.js";
import { BlindSpots } from "../../ui/BlindSpots.js";
import { Badge, TierBadge } from "../../ui/badges.js";
import { Card, List, Page } from "../../ui/layout.js";
import { Loaded } from "../../ui/states.js";
import { AssetLink, capital, Time } from "../../ui/text.js";
import { Candidates, type Milestone, Timeline } from "./Causes.js";

export function IncidentView(): ReactNode {
  const answer = useAnswer("incident", { id: useRoute().parameters.id ?? "" });
  return <Loaded answer={answer}>{(incident) => <Room incident={incident} />}</Loaded>;
}

function milestonesOf({ openedAt, tell, resolvedAt, resolution }: Incident): Milestone[] {
  return [
    { at: openedAt, text: "The incident was opened." },
    ...tell.flatMap(({ owner, acknowledged }) =>
      acknowledged ? { at: acknowledged.at, text: `Acknowledged for ${owner}.` } : [],
    ),
    ...(resolvedAt ? [{ at: resolvedAt, text: `Resolved. ${resolution ?? ""}` }] : []),
  ];
}

function Room({ incident }: { incident: Incident }): ReactNode {
  const { id, title, asset, status, startedAt, openedAt, ticket, partition, gaps } = incident;
  // Once it is over, the evidence that counts is that of the time.
  const at = status === "resolved" ? openedAt : undefined;
  const why = useAnswer("why", { asset: assetText(asset), environment: asset.environment, at });
  return (
    <Page
      title={`${id}: ${title}`}
      note={
        <>
          <Badge tone={status === "open" ? "warn" : "good"}>{status}</Badge> <AssetLink to={asset} />
          {partition && ` (${partition})`}, since <Time at={startedAt} exact />
          {ticket && ` · ticket ${ticket}`}
        </>
      }
      actions={
        <>
          <a className="button" href={assetLink("why", asset, { asOf: at })}>
            See the graph
          </a>
          {status === "open" && (
            <ActionButton
              label="Resolve"
              title={`Resolve ${id}`}
              icon={CircleCheck}
              look="primary"
              fields={{ note: { label: "What was done", optional: true } }}
              operation="resolveIncident"
              input={({ note }) => ({ id, note: note || undefined })}
            >
              Its assets will no longer show as suspect.
            </ActionButton>
          )}
        </>
      }
    >
      <BlindSpots
        gaps={[
          ...gaps,
          ...(why.data?.gaps ?? []).filter(({ message }) => !gaps.some((gap) => gap.message === message)),
        ]}
      />
      <div className="split">
        <div className="stack">
          <Loaded answer={why}>
            {(found) =>
              found.causes.length > 0 ? (
                <Candidates why={found} />
              ) : (
                <p className="notice">{capital(whyVerdict(found))}</p>
              )
            }
          </Loaded>
          <Suspects incident={incident} />
        </div>
        <div className="stack">
          <Responders incident={incident} />
          <Timeline signals={why.data?.timeline ?? []} milestones={milestonesOf(incident)} />
        </div>
      </div>
    </Page>
  );
}

function Suspects({ incident: { id, status, affected } }: { incident: Incident }): ReactNode {
  const missed = status === "open" && (
    <ActionButton
      label="Add one"
      title="Add a consumer that this list missed"
      look="small"
      fields={{ consumer: { label: "Its name" }, note: { label: "How it was found", optional: true } }}
      operation="addMissedConsumer"
      input={({ consumer, note }) => ({ id, consumer, note: note || undefined })}
    >
      It is also tracked as a defect of the lineage.
    </ActionButton>
  );
  return (
    <Card
      title={status === "open" ? "What is suspect" : "What was suspect"}
      note={affected.length}
      actions={missed}
    >
      <List items={affected}>
        {(asset) => (
          <>
            <span className="grow">
              <AssetLink to={asset} /> <TierBadge tier={asset.tier} />
              <span className="reason">{[capital(asset.reason), ...asset.owners].join(" · ")}</span>
            </span>
            {asset.missed && <Badge tone="warn">missed by lineage</Badge>}
            {asset.action === "freeze" ? (
              <Badge tone="info" icon={Snowflake}>
                freeze
              </Badge>
            ) : (
              <Badge>can wait</Badge>
            )}
          </>
        )}
      </List>
    </Card>
  );
}

function Responders({ incident: { id, status, tell, deliveries } }: { incident: Incident }): ReactNode {
  const stuck = deliveries.filter(({ deliveredAt, lastError }) => !deliveredAt && lastError);
  return (
    <Card
      title="Who has acknowledged"
      note={`${tell.filter(({ acknowledged }) => acknowledged).length} of ${tell.length}`}
    >
      <List items={tell}>
        {({ owner, contacts, acknowledged, respondBy, overdue }) => (
          <>
            <span className="grow">
              <span className="name">{owner ?? "No owner"}</span>{" "}
              {overdue && <Badge tone="bad">{acknowledged ? "late" : "overdue"}</Badge>}
              <span className="reason">{contactsText({ contacts })}</span>
              {respondBy && !acknowledged && status === "open" && (
                <span className="reason">
                  Answer due <Time at={respondBy} />
                </span>
              )}
            </span>
            {acknowledged && <Badge tone="good">{acknowledged.by ?? "acknowledged"}</Badge>}
            {!acknowledged && owner !== null && status === "open" && (
              <ActionButton
                label="Acknowledge"
                title={`Acknowledge for ${owner}`}
                look="small"
                fields={{ by: BY }}
                operation="acknowledgeIncident"
                input={({ by }) => ({ id, owner, by })}
              />
            )}
          </>
        )}
      </List>
      {stuck.map(({ id: key, webhook, lastError }) => (
        <p key={key} className="notice warn small">
          The message to {webhook} is not delivered yet: {lastError}
        </p>
      ))}
    </Card>
  );
}
