import { Eraser, ShieldQuestion } from "lucide-react";
import type { ReactNode } from "react";
import type { Copy, Privacy, SensitiveSource } from "../../../src/analysis/privacy/types.js";
import { assetText } from "../../../src/model/app-links.js";
import { exposureSummary } from "../../../src/report/privacy-text.js";
import { count, someOf } from "../../../src/report/words.js";
import { useAnswer } from "../../api/queries.js";
import { adjust, go, link, useRoute } from "../../shell/router.js";
import { ActionButton, BY } from "../../ui/ActionButton.js";
import { BlindSpots } from "../../ui/BlindSpots.js";
import { Badge, LookBadge } from "../../ui/badges.js";
import { Card, List, Page } from "../../ui/layout.js";
import { briefAmong } from "../../ui/names.js";
import { Empty, Loaded } from "../../ui/states.js";
import { Tiles } from "../../ui/Tiles.js";
import { AssetLink, capital, nameOf } from "../../ui/text.js";
import { type About, AssetFrame, type Subject } from "../asset/AssetFrame.js";
import { Erasures } from "./ErasureView.js";
import { EXPOSURE_LOOKS } from "./looks.js";

export function PrivacyView(): ReactNode {
  if (useRoute().parameters.asset !== undefined) return <AssetFrame View={OfOneAsset} />;
  return (
    <Page title="Privacy" note="Where sensitive data went, and how much of it survives.">
      <Trace about={{}} />
    </Page>
  );
}

function OfOneAsset({ about }: Subject): ReactNode {
  return (
    <div className="page stack">
      <div className="row wrap">
        <h2 className="grow">Where its sensitive data went</h2>
        <ActionButton
          label="Start an erasure"
          icon={Eraser}
          look="primary"
          fields={{ reference: { label: "Ticket" } }}
          operation="openErasure"
          input={({ reference }) => ({ asset: about.asset, environment: about.environment, reference })}
          onDone={({ reference }) => go(link("erasure", { id: reference }))}
        >
          You get a checklist of every place that may hold a person's data. The ticket is stored, so it must
          not name the person.
        </ActionButton>
      </div>
      <Trace about={about} />
    </div>
  );
}

function Trace({ about }: { about: Partial<About> }): ReactNode {
  const { exposure } = useRoute().parameters;
  const answer = useAnswer("privacy", about);
  return (
    <Loaded answer={answer}>
      {(privacy) => (
        <>
          <BlindSpots gaps={privacy.gaps} />
          {privacy.sources.length === 0 ? (
            <Empty icon={ShieldQuestion} title="Nothing here is classified as sensitive">
              Classify columns in knockon.yml, in dbt or in a contract. Any single column can be traced from
              its own page.
            </Empty>
          ) : (
            <div className="split">
              <div className="stack">
                <Tiles
                  looks={EXPOSURE_LOOKS}
                  amounts={privacy.summary}
                  chosen={exposure}
                  onChoose={(chosen) => adjust({ exposure: chosen === exposure ? null : chosen })}
                />
                <Card title="Copies" note={capital(exposureSummary(privacy))}>
                  <List
                    items={privacy.copies.filter((copy) => copy.exposure === (exposure ?? copy.exposure))}
                    most={20}
                  >
                    {(copy) => <CopyRow copy={copy} />}
                  </List>
                </Card>
                <Retention findings={privacy.retention} />
              </div>
              <div className="stack">
                <Card title="Traced from" note={count(privacy.sources.length, "column")}>
                  <List items={privacy.sources}>{(source) => <SourceRow source={source} />}</List>
                </Card>
                <Erasures />
              </div>
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}

const DECISIONS = {
  confirm: [
    "Confirm",
    "Confirm the labels of",
    "This records that the column does hold what its labels say.",
  ],
  exception: [
    "Exception",
    "Record an exception for",
    "This records that the copy is allowed. It lapses if the copy comes to show more.",
  ],
  withdraw: ["Withdraw", "Withdraw the decision on", "Its labels go back to being inferred."],
} as const;

function Decide({
  about,
  decision,
}: {
  about: Copy | SensitiveSource;
  decision: keyof typeof DECISIONS;
}): ReactNode {
  const [label, title, meaning] = DECISIONS[decision];
  return (
    <ActionButton
      label={label}
      title={`${title} ${nameOf(about)}`}
      look="small"
      fields={{ by: BY, reason: { label: "Reason" } }}
      operation="label"
      input={(values) => ({ ...values, decision, asset: assetText(about), environment: about.environment })}
    >
      {meaning}
    </ActionButton>
  );
}

function CopyRow({ copy }: { copy: Copy }): ReactNode {
  const { exposure, status, decision, sources, classifications, certainty, owners, column } = copy;
  const isDecided = status === "confirmed" || status === "exception";
  const canDecide = column !== null && status !== "unclassified" && exposure !== "influence";
  const from = someOf(sources.map(briefAmong(sources)).map(nameOf), 2);
  return (
    <>
      <span className="grow">
        <AssetLink to={copy} view="lineage" /> {column === null && <span className="muted">(its rows)</span>}{" "}
        <LookBadge {...EXPOSURE_LOOKS[exposure]} />
        <span className="reason">
          {[
            `${certainty === "possible" ? "Possibly from" : "From"} ${from}`,
            [...classifications, `(${status})`].join(" "),
            ...owners,
          ].join(" · ")}
        </span>
        {decision && (
          <span className="reason">
            {[decision.by, decision.reason, decision.lapsed].filter(Boolean).join(" · ")}
          </span>
        )}
      </span>
      <div className="row">
        {isDecided && <Badge tone="good">{status}</Badge>}
        {canDecide && isDecided && decision?.by && <Decide about={copy} decision="withdraw" />}
        {canDecide && !isDecided && <Decide about={copy} decision="confirm" />}
        {canDecide && !isDecided && <Decide about={copy} decision="exception" />}
      </div>
    </>
  );
}

function SourceRow({ source }: { source: SensitiveSource }): ReactNode {
  const labels =
    [...new Set(source.classifications.map(({ label }) => label))].join(", ") || "Not classified";
  return (
    <>
      <span className="grow">
        <AssetLink to={source} view="privacy" />
        <span className="reason">
          {labels}
          {source.suggested && ", going only by its name"}
        </span>
      </span>
      {source.suggested && <Decide about={source} decision="confirm" />}
    </>
  );
}

function Retention({ findings }: { findings: Privacy["retention"] }): ReactNode {
  if (findings.length === 0) return null;
  return (
    <Card title="Retention" note="Copies that may outlive their source">
      <List items={findings}>
        {(finding) => (
          <>
            <span className="grow">
              <AssetLink to={finding} />
              <span className="reason">
                Holds {someOf(finding.columns, 4)} from {nameOf(finding.source)}, which is kept for{" "}
                {finding.sourceRetention}
              </span>
            </span>
            <Badge tone={finding.finding === "longer" ? "bad" : "warn"}>
              {finding.retention ? `kept ${finding.retention}` : "no period stated"}
            </Badge>
          </>
        )}
      </List>
    </Card>
  );
}
