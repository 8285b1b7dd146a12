import type { ReactNode } from "react";
import type { Health, HealthFinding, HealthGroup, Measure } from "../../../src/analysis/health/types.js";
import { MEASURE_NAMES, MEASURES } from "../../../src/model/measures.js";
import { measureText, thresholdText } from "../../../src/report/health-words.js";
import { count } from "../../../src/report/words.js";
import { useAnswer } from "../../api/queries.js";
import { adjust, link, useRoute } from "../../shell/router.js";
import { BlindSpots } from "../../ui/BlindSpots.js";
import { Badge, TierBadge } from "../../ui/badges.js";
import { Card, List, Page } from "../../ui/layout.js";
import { useLimit } from "../../ui/Paged.js";
import { ReviewButtons, Reviews } from "../../ui/Review.js";
import { Loaded } from "../../ui/states.js";
import { AssetLink, PlaceText, Prose } from "../../ui/text.js";

const LEADING = 4;
const ROUNDING = 0.001;
/** Health reads the whole graph, so the home page does not ask at every visit. */
const HEADLINE_FRESH_MS = 600_000;

function valueText(measure: Measure): string {
  return measure.value === null ? "–" : measureText(measure);
}

function Figure({ measure }: { measure: Measure }): ReactNode {
  const { title, value, part, whole, failed } = measure;
  return (
    <>
      <span className="row">
        <strong>{valueText(measure)}</strong>
        <span className="muted small grow">
          {value === null
            ? "nothing to measure"
            : whole !== undefined &&
              `${part} of ${whole}${Math.abs(value - (part ?? 0) / whole) > ROUNDING ? ", weighted by tier" : ""}`}
        </span>
        {failed && <Badge tone="bad">wanted {thresholdText(measure)}</Badge>}
      </span>
      <meter value={value ?? 0} aria-label={title} />
      <span className="muted small">{title}</span>
    </>
  );
}

export function HealthHeadline(): ReactNode {
  const answer = useAnswer("health", { limit: 0 }, { freshMs: HEADLINE_FRESH_MS });
  return (
    <Card
      title="Health"
      actions={
        <a className="small" href={link("health")}>
          {answer.data ? count(answer.data.totalFindings, "finding") : "Open"}
        </a>
      }
    >
      <Loaded answer={answer}>
        {({ measures }) => {
          const headline = measures.find(({ value, unit }) => value !== null && unit === "share");
          return <div className="card-body figure">{headline && <Figure measure={headline} />}</div>;
        }}
      </Loaded>
    </Card>
  );
}

export function HealthView(): ReactNode {
  const { owner, domain, measure } = useRoute().parameters;
  const chosen = MEASURE_NAMES.filter((name) => name === measure);
  const answer = useAnswer("health", { owner, domain, measure: chosen, limit: useLimit() }, { keep: true });
  const scope = owner ?? domain;
  return (
    <Page
      title={scope ? `Health: ${scope}` : "Health"}
      note="How far to trust the graph, and what to mend first."
      actions={
        scope && (
          <a className="button" href={link("health")}>
            All assets
          </a>
        )
      }
    >
      <Loaded answer={answer}>{(health) => <Standing health={health} chosen={chosen[0]} />}</Loaded>
    </Page>
  );
}

function Standing({ health, chosen }: { health: Health; chosen: Measure["name"] | undefined }): ReactNode {
  const { measures, findings, totalFindings, byOwner, byDomain, gaps } = health;
  const choosing = ({ name }: Measure): { "aria-pressed": boolean; onClick: () => void } => ({
    "aria-pressed": name === chosen,
    onClick: () => adjust({ measure: name === chosen ? null : name, limit: null }),
  });
  return (
    <>
      <BlindSpots gaps={gaps} />
      <div className="figures">
        {measures.slice(0, LEADING).map((measure) => (
          <button key={measure.name} type="button" className="card figure" {...choosing(measure)}>
            <Figure measure={measure} />
          </button>
        ))}
      </div>
      <div className="split">
        <div className="stack">
          <Card
            title={chosen ? MEASURES[chosen].title : "What to mend"}
            note={count(totalFindings, "finding")}
          >
            <List items={findings} most={findings.length}>
              {(finding) => <Finding finding={finding} />}
            </List>
            {totalFindings > findings.length && (
              <button type="button" className="more" onClick={() => adjust({ limit: String(totalFindings) })}>
                Show all {totalFindings.toLocaleString("en-US")}
              </button>
            )}
          </Card>
          <Reviews />
        </div>
        <div className="stack">
          <Card title="Measures">
            {measures.slice(LEADING).map((measure) => (
              <button key={measure.name} type="button" className="measure" {...choosing(measure)}>
                <span className="grow">{measure.title}</span>
                {measure.failed && <Badge tone="bad">wanted {thresholdText(measure)}</Badge>}
                <span className={measure.value ? "strong" : "muted"}>{valueText(measure)}</span>
              </button>
            ))}
          </Card>
          <Groups by="owner" groups={byOwner} />
          <Groups by="domain" groups={byDomain} />
        </div>
      </div>
    </>
  );
}

function Finding({ finding }: { finding: HealthFinding }): ReactNode {
  const { measure, message, fix, dataset, tier, owners, at, edge } = finding;
  return (
    <>
      <span className="grow">
        {dataset !== undefined && <AssetLink to={{ ...finding, dataset }} view="lineage" />}{" "}
        <TierBadge tier={tier} />{" "}
        <span className="muted small">{[...owners, `measure: ${MEASURES[measure].title}`].join(" · ")}</span>
        <p className="small">
          <Prose text={message} /> <PlaceText at={at} />
        </p>
        {!edge && (
          <span className="reason">
            <Prose text={fix} />
          </span>
        )}
      </span>
      {edge && <ReviewButtons {...edge} owners={owners} />}
    </>
  );
}

function Groups({ by, groups }: { by: "owner" | "domain"; groups: readonly HealthGroup[] }): ReactNode {
  if (groups.every(({ name }) => name === null)) return null;
  return (
    <Card title={`By ${by}`}>
      <List items={groups}>
        {({ name, assets, findings }) => (
          <>
            <a className="name grow" href={name === null ? undefined : link("health", { [by]: name })}>
              {name ?? `No ${by}`}
            </a>
            <span className="muted small">
              {count(assets, "asset")} · {count(findings, "finding")}
            </span>
          </>
        )}
      </List>
    </Card>
  );
}
