import { Copy, ScanSearch } from "lucide-react";
import type { ReactNode } from "react";
import type { Plan, PlanStep, Verification } from "../../../src/analysis/plan/types.js";
import { contactsText, countsText } from "../../../src/report/impact-words.js";
import { impactKindOf } from "../../../src/report/links.js";
import { planMarkdown } from "../../../src/report/plan-markdown.js";
import {
  plannedText,
  reachText,
  standingText,
  stepText,
  windowSentences,
} from "../../../src/report/plan-words.js";
import { useAction, useAnswer } from "../../api/queries.js";
import { assetLink, useRoute } from "../../shell/router.js";
import { BlindSpots } from "../../ui/BlindSpots.js";
import { Badge, EffectBadge, TierBadge, type Tone } from "../../ui/badges.js";
import { TaskButton } from "../../ui/controls.js";
import { copy } from "../../ui/download.js";
import { Card, List, Page } from "../../ui/layout.js";
import { briefAmong } from "../../ui/names.js";
import { Loaded, Refusal } from "../../ui/states.js";
import { AssetLink, breakable, capital, Prose, Time } from "../../ui/text.js";
import { OwnerSignOff } from "../impact/SignOff.js";
import { titleOf } from "./Plans.js";

const VERDICT_TONES: Record<Verification["verdict"], Tone> = {
  verified: "good",
  differs: "bad",
  waiting: "info",
  inconclusive: "doubt",
};
const OUTCOMES = [
  ["unpredicted", "not predicted", "bad"],
  ["worse", "worse than predicted", "bad"],
  ["unexplained", "unexplained", "warn"],
  ["seen", "as predicted", "good"],
  ["spared", "spared", "good"],
  ["notSeen", "not yet seen", "plain"],
  ["earlier", "in trouble before", "plain"],
] as const;

export function PlanView(): ReactNode {
  const answer = useAnswer("savedPlan", { plan: useRoute().parameters.id });
  return <Loaded answer={answer}>{(plan) => <Notice plan={plan} />}</Loaded>;
}

function Notice({ plan }: { plan: Plan }): ReactNode {
  const { id, createdAt, changes, consumers, window, rebuild, rollback, checklist, gaps } = plan;
  const verify = useAction("verify");
  const markdown = (): string => [...planMarkdown(plan, new URL(".", location.href).href)].join("");
  return (
    <Page
      title={titleOf(plan)}
      note={
        <>
          Plan {id}, saved <Time at={createdAt} />. {capital(reachText(plan))}.
        </>
      }
      actions={
        <>
          <TaskButton icon={Copy} label="Copy as Markdown" run={() => copy(markdown(), `${id}.md`)} />
          <button
            type="button"
            className="button primary"
            disabled={verify.isPending}
            onClick={() => verify.mutate({ plan: id })}
          >
            <ScanSearch /> Compare with what happened
          </button>
        </>
      }
    >
      <Refusal error={verify.error} />
      {verify.data && <Verified verification={verify.data} />}
      <BlindSpots gaps={verify.data?.gaps ?? gaps} />
      <div className="split">
        <div className="stack">
          <Card title="Changes">
            <List items={changes}>
              {(change) => (
                <>
                  <span className="grow">
                    <span className="name">{breakable(capital(plannedText(change)))}</span>
                    <span className="reason">{capital(standingText(change))}</span>
                  </span>
                  <a
                    className="button small"
                    href={assetLink("impact", change, { change: impactKindOf(change.change) })}
                  >
                    Impact now
                  </a>
                </>
              )}
            </List>
          </Card>
          <Card title="Consumers" note={`${consumers.length}, as they stood then`}>
            <List items={consumers} most={12}>
              {(consumer) => (
                <>
                  <span className="grow">
                    <AssetLink to={consumer} /> <TierBadge tier={consumer.tier} />
                    <span className="reason">{capital(consumer.reason)}</span>
                    <span className="reason">{capital(standingText(consumer))}</span>
                  </span>
                  <EffectBadge effect={consumer.effect} />
                </>
              )}
            </List>
          </Card>
          <Card title="Checklist">
            <List items={checklist}>
              {(item) => (
                <span>
                  <Prose text={item} />
                </span>
              )}
            </List>
          </Card>
        </div>
        <div className="stack">
          <Owners plan={plan} />
          <Card title="Quietest window">
            <p className="card-body">{windowSentences(window).join(" ")}</p>
          </Card>
          <Order title="Rebuild order" steps={rebuild} />
          <Order title="Rollback order" steps={rollback} />
        </div>
      </div>
    </Page>
  );
}

function Owners({ plan: { notify, digest } }: { plan: Plan }): ReactNode {
  const signOffs = useAnswer("signOffs", digest === undefined ? undefined : { digest });
  if (notify.length === 0) return null;
  return (
    <Card title="Who to tell">
      <List items={notify}>
        {(entry) => (
          <>
            <span className="grow">
              <span className="name">{entry.owner ?? "No owner"}</span>
              <span className="reason">{countsText(entry.counts)}</span>
              <span className="reason">{contactsText(entry)}</span>
            </span>
            {digest !== undefined && entry.owner !== null && (
              <OwnerSignOff owner={entry.owner} digest={digest} given={signOffs.data ?? []}>
                This records that {entry.owner} accepts the impact that this plan predicts.
              </OwnerSignOff>
            )}
          </>
        )}
      </List>
    </Card>
  );
}

function Order({ title, steps }: { title: string; steps: readonly PlanStep[] }): ReactNode {
  const brief = briefAmong(steps.flatMap(({ datasets }) => datasets));
  return (
    <Card title={title}>
      <ol className="steps card-body small">
        {steps.map((step) => (
          <li key={stepText(step)}>{capital(stepText({ ...step, datasets: step.datasets.map(brief) }))}</li>
        ))}
      </ol>
    </Card>
  );
}

function Verified({ verification }: { verification: Verification }): ReactNode {
  const { verdict, reason } = verification;
  const found = OUTCOMES.flatMap(([key, word, tone]) =>
    verification[key].map((outcome) => ({ outcome, word, tone })),
  );
  return (
    <Card title="What happened" actions={<Badge tone={VERDICT_TONES[verdict]}>{verdict}</Badge>}>
      <p className="card-body" role="status">
        <Prose text={capital(reason)} />
      </p>
      <List items={found}>
        {({ outcome, word, tone }) => (
          <>
            <span className="grow">
              <AssetLink to={outcome} />
              <span className="reason">{capital(outcome.evidence.join("; "))}</span>
            </span>
            <Badge tone={tone}>{word}</Badge>
          </>
        )}
      </List>
    </Card>
  );
}
