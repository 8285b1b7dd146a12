import { CircleCheck, CircleHelp, CornerDownRight, Target } from "lucide-react";
import type { ReactNode } from "react";
import type { Branch, Cause, Signal, Why } from "../../../src/analysis/cause/types.js";
import { Badge, type Look, LookBadge } from "../../ui/badges.js";
import { Card, List, useSome } from "../../ui/layout.js";
import { AssetLink, capital, Time } from "../../ui/text.js";

const MOST_ORIGINS = 3;
const MOST_EVIDENCE = 3;
const MOST_SIGNALS = 8;

export const CAUSE_LOOKS = {
  origin: {
    word: "candidate",
    tone: "bad",
    icon: Target,
    meaning: "Its trouble is not explained by anything upstream",
  },
  inherited: {
    word: "inherited",
    tone: "warn",
    icon: CornerDownRight,
    meaning: "A candidate upstream explains its trouble",
  },
  healthy: {
    word: "looks healthy",
    tone: "good",
    icon: CircleCheck,
    meaning: "Nothing unusual was reported",
  },
  unknown: {
    word: "no evidence",
    tone: "doubt",
    icon: CircleHelp,
    meaning: "Too little was reported to tell",
  },
} as const satisfies Record<string, Look>;

export function lookOf({ inheritedFrom }: Cause): Look {
  return CAUSE_LOOKS[inheritedFrom ? "inherited" : "origin"];
}

export function Candidates({ why: { causes } }: { why: Why }): ReactNode {
  if (causes.length === 0) return null;
  return (
    <Card title="Candidate causes" note="Likeliest first. Timing and lineage prove nothing.">
      <List
        items={causes}
        most={Math.min(MOST_ORIGINS, causes.findLastIndex(({ inheritedFrom }) => !inheritedFrom) + 1 || 1)}
      >
        {(cause) => (
          <div className="grow candidate">
            <div className="row">
              <span className="grow">
                <AssetLink to={cause} />
              </span>
              <LookBadge {...lookOf(cause)} />
            </div>
            <div className="row muted small">
              <meter value={cause.score} aria-label="Share of the evidence" />
              {cause.score < 0.005 ? "Under 1" : Math.round(cause.score * 100)}% of the evidence
              {cause.owners.length > 0 && ` · ${cause.owners.join(", ")}`}
            </div>
            <Evidence sentences={cause.evidence} />
            <p className="muted small">
              Since <Time at={cause.since} exact />
              {cause.inheritedFrom && `, from ${cause.inheritedFrom.name}`}
            </p>
            {cause.runId && <p className="place">First bad run {cause.runId}</p>}
          </div>
        )}
      </List>
    </Card>
  );
}

function Evidence({ sentences }: { sentences: readonly string[] }): ReactNode {
  const [shown, more] = useSome(sentences, MOST_EVIDENCE);
  return (
    <>
      <ul className="evidence">
        {shown.map((sentence) => (
          <li key={sentence}>{capital(sentence)}</li>
        ))}
      </ul>
      {more}
    </>
  );
}

/** Something that people did, to be shown among the signals. */
export interface Milestone {
  readonly at: string;
  readonly text: string;
}

export function Timeline(props: {
  signals: readonly Signal[];
  milestones?: readonly Milestone[];
}): ReactNode {
  const entries: (Signal | Milestone)[] = [...props.signals, ...(props.milestones ?? [])];
  const [shown, more] = useSome(
    entries.sort((a, b) => Date.parse(a.at) - Date.parse(b.at)),
    MOST_SIGNALS,
  );
  if (entries.length === 0) return null;
  return (
    <Card title="Timeline">
      <ol className="steps card-body">
        {shown.map((entry) => (
          <li key={JSON.stringify(entry)} className={"kind" in entry ? "bad" : undefined}>
            <span className="muted small">
              <Time at={entry.at} exact />
            </span>{" "}
            {"kind" in entry && (
              <>
                <AssetLink to={{ ...entry, column: null }} /> {entry.until && <Badge tone="good">over</Badge>}
              </>
            )}
            <p className="small">{capital(entry.text)}</p>
          </li>
        ))}
      </ol>
      {more}
    </Card>
  );
}

export function Branches({ title, branches }: { title: string; branches: readonly Branch[] }): ReactNode {
  if (branches.length === 0) return null;
  return (
    <Card title={title} note={branches.length}>
      <List items={branches} most={3}>
        {(branch) => (
          <span className="grow">
            <AssetLink to={branch} view="why" />
            <span className="reason">{capital(branch.reason)}</span>
          </span>
        )}
      </List>
    </Card>
  );
}
