import { ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import type { Incident } from "../../../src/analysis/cause/incident-types.js";
import { count } from "../../../src/report/words.js";
import { useAnswer } from "../../api/queries.js";
import { link } from "../../shell/router.js";
import { Badge } from "../../ui/badges.js";
import { Card, Page } from "../../ui/layout.js";
import { Paged, useLimit } from "../../ui/Paged.js";
import { Empty, Loaded } from "../../ui/states.js";
import { breakable, nameOf, Time } from "../../ui/text.js";

const MOST_AT_HOME = 5;

function IncidentLink({ incident }: { incident: Incident }): ReactNode {
  const { id, title, asset, affected, status, tell, openedAt } = incident;
  const waiting = tell.filter(({ respondBy, acknowledged }) => respondBy && !acknowledged).length;
  return (
    <a href={link("incident", { id })}>
      <span className="grow">
        <span className="qualifier">{id}</span> <span className="name">{breakable(title)}</span>
        {!title.includes(nameOf(asset)) && <span className="reason">{breakable(nameOf(asset))}</span>}
        <span className="reason">
          Reaches {count(affected.length, "asset")} · <Time at={openedAt} />
        </span>
      </span>
      {status === "resolved" ? (
        <Badge tone="good">resolved</Badge>
      ) : (
        <Badge tone={waiting > 0 ? "bad" : "warn"}>{waiting > 0 ? `${waiting} to answer` : "open"}</Badge>
      )}
    </a>
  );
}

export function OpenIncidents(): ReactNode {
  const answer = useAnswer("incidents", { status: "open", limit: MOST_AT_HOME });
  return (
    <Card
      title="Open incidents"
      note={answer.data?.total || undefined}
      actions={
        <a className="small" href={link("incidents")}>
          All incidents
        </a>
      }
    >
      <Loaded answer={answer}>
        {({ items }) => (
          <div className="list">
            {items.length === 0 && <p className="card-body muted">None is open.</p>}
            {items.map((incident) => (
              <IncidentLink key={incident.id} incident={incident} />
            ))}
          </div>
        )}
      </Loaded>
    </Card>
  );
}

export function Incidents(): ReactNode {
  const answer = useAnswer("incidents", { limit: useLimit() }, { keep: true });
  return (
    <Page title="Incidents" note="Bad data, what it reached, and who has answered.">
      <Loaded answer={answer}>
        {({ items, total }) =>
          total === 0 ? (
            <Empty icon={ShieldCheck} title="No incident has been opened">
              When a number looks wrong, search for its dataset and choose “Why is it wrong?”. You can open an
              incident from there.
            </Empty>
          ) : (
            <Paged shown={items.length} total={total}>
              {items.map((incident) => (
                <IncidentLink key={incident.id} incident={incident} />
              ))}
            </Paged>
          )
        }
      </Loaded>
    </Page>
  );
}
