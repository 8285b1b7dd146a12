import { Check } from "lucide-react";
import type { ReactNode } from "react";
import type { Erasure, ErasureItem } from "../../../src/analysis/privacy/types.js";
import { ERASURE_OUTCOMES } from "../../../src/model/privacy.js";
import { ERASURE_GROUPS, progressText } from "../../../src/report/erasure-text.js";
import { someOf } from "../../../src/report/words.js";
import { useAnswer } from "../../api/queries.js";
import { link, useRoute } from "../../shell/router.js";
import { ActionButton, BY } from "../../ui/ActionButton.js";
import { BlindSpots } from "../../ui/BlindSpots.js";
import { Badge, LookBadge } from "../../ui/badges.js";
import { Card, List, Page } from "../../ui/layout.js";
import { Loaded } from "../../ui/states.js";
import { AssetLink, capital, Time } from "../../ui/text.js";
import { EXPOSURE_LOOKS } from "./looks.js";

export function Erasures(): ReactNode {
  const { data } = useAnswer("erasures", {});
  return (
    <Card title="Erasure requests" note={data?.total || undefined}>
      {data?.total === 0 && (
        <p className="card-body muted">None. To start one, choose a column that identifies the person.</p>
      )}
      <List items={data?.items ?? []} most={5}>
        {({ reference, open, total }) => (
          <>
            <a className="name grow" href={link("erasure", { id: reference })}>
              {reference}
            </a>
            <Badge tone={open > 0 ? "warn" : "good"}>{progressText(open, total)}</Badge>
          </>
        )}
      </List>
    </Card>
  );
}

export function ErasureView(): ReactNode {
  const answer = useAnswer("erasure", { reference: useRoute().parameters.id ?? "" });
  return <Loaded answer={answer}>{(erasure) => <Checklist erasure={erasure} />}</Loaded>;
}

function Checklist({ erasure }: { erasure: Erasure }): ReactNode {
  const { reference, asset, openedAt, items, open, caveat, gaps } = erasure;
  return (
    <Page
      title={`Erasure ${reference}`}
      note={
        <>
          Of <AssetLink to={{ ...asset, dataset: asset.name }} view="privacy" />, opened{" "}
          <Time at={openedAt} />.
        </>
      }
      actions={
        <span className="row muted" role="status">
          <meter value={items.length - open} max={items.length} aria-label="Items reported" />{" "}
          {progressText(open, items.length)}
        </span>
      }
    >
      <p className="notice">{caveat}</p>
      <BlindSpots gaps={gaps} />
      {ERASURE_GROUPS.map(([group, title]) => {
        const members = items.filter((item) => item.group === group);
        return (
          members.length > 0 && (
            <Card key={group} title={title}>
              <List items={members} most={50}>
                {(item) => <Item reference={reference} item={item} />}
              </List>
            </Card>
          )
        );
      })}
    </Page>
  );
}

function Item({ reference, item }: { reference: string; item: ErasureItem }): ReactNode {
  const {
    id,
    dataset,
    action,
    columns,
    datasets = [],
    owners,
    outcome,
    exposure,
    evidence,
    since,
    mayRefillFrom,
  } = item;
  const last = evidence.at(-1);
  return (
    <>
      <span className="grow">
        {dataset ? <AssetLink to={{ ...item, dataset }} /> : <span className="name">{capital(id)}</span>}{" "}
        {exposure && <LookBadge {...EXPOSURE_LOOKS[exposure]} />}{" "}
        {since && <Badge>{since} since the request</Badge>}
        <span className="reason">{capital(action)}</span>
        <span className="reason">
          {[someOf([...columns, ...datasets], 6), ...owners].filter(Boolean).join(" · ")}
        </span>
        {last && (
          <span className="reason">
            {last.by}, <Time at={last.at} />: {last.evidence}
          </span>
        )}
        {mayRefillFrom?.length ? (
          <Badge tone="warn">may be refilled from {someOf(mayRefillFrom, 2)}</Badge>
        ) : null}
      </span>
      <div className="row">
        {outcome !== "open" && (
          <Badge tone={outcome === "retained" ? "warn" : "good"}>reported {outcome}</Badge>
        )}
        <ActionButton
          label={outcome === "open" ? "Tick off" : "Amend"}
          title={`Report on ${id}`}
          icon={outcome === "open" ? Check : undefined}
          look="small"
          fields={{
            outcome: { label: "Outcome", choices: ERASURE_OUTCOMES },
            evidence: { label: "Evidence, such as a query id or a link" },
            by: BY,
          }}
          operation="recordErasure"
          input={(values) => ({
            ...values,
            outcome: values.outcome as ErasureItem["outcome"],
            reference,
            item: id,
          })}
        />
      </div>
    </>
  );
}
