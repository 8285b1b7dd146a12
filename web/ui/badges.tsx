import {
  AppWindow,
  Braces,
  BrainCircuit,
  CircleCheck,
  CircleHelp,
  CirclePause,
  CircleX,
  Clock,
  Cog,
  Columns3,
  Diff,
  Eye,
  File,
  FileOutput,
  FileText,
  FlaskConical,
  Gauge,
  LayoutDashboard,
  Library,
  type LucideIcon,
  NotebookText,
  Radio,
  Sheet,
  Sparkles,
  Table2,
  Terminal,
  TriangleAlert,
} from "lucide-react";
import type { ReactNode } from "react";
import type { Effect } from "../../src/analysis/impact/types.js";
import type { Status } from "../../src/analysis/status.js";
import type { DatasetKind, Tier } from "../../src/model/dataset.js";
import type { RunState } from "../../src/model/history.js";
import { count } from "../../src/report/words.js";
import { link } from "../shell/router.js";
import { Time } from "./text.js";

export type Tone = "bad" | "warn" | "info" | "good" | "doubt" | "plain";

const TONE_ICONS: Partial<Record<Tone, LucideIcon>> = {
  bad: CircleX,
  warn: TriangleAlert,
  good: CircleCheck,
  doubt: CircleHelp,
};

/** A tone always comes with a word and a shape, so that nothing rests on colour. */
export function Badge(props: {
  tone?: Tone;
  icon?: LucideIcon;
  title?: string;
  children: ReactNode;
}): ReactNode {
  const { tone = "plain", icon: Icon = TONE_ICONS[tone], title, children } = props;
  return (
    <span className={`badge ${tone}`} title={title}>
      {Icon && <Icon />}
      {children}
    </span>
  );
}

const KIND_ICONS: Partial<Record<DatasetKind | "column" | "job", LucideIcon>> = {
  view: Eye,
  file: File,
  topic: Radio,
  dashboard: LayoutDashboard,
  report: FileText,
  metric: Gauge,
  feature: Sparkles,
  model: BrainCircuit,
  index: Library,
  api: Braces,
  export: FileOutput,
  spreadsheet: Sheet,
  notebook: NotebookText,
  application: AppWindow,
  query: Terminal,
  test: FlaskConical,
  training_set: Sparkles,
  prediction: BrainCircuit,
  column: Columns3,
  job: Cog,
};

export function KindIcon({ kind }: { kind: DatasetKind | "column" | "job" }): ReactNode {
  const Icon = KIND_ICONS[kind] ?? Table2;
  return <Icon className="kind" />;
}

/** The lowest tier is the default, so it is shown only on request. */
export function TierBadge({ tier, always = false }: { tier: Tier | undefined; always?: boolean }): ReactNode {
  return tier && (always || tier !== "informational") && <span className={`tier ${tier}`}>{tier}</span>;
}

/** How one of an answer's fixed words is shown. */
export interface Look {
  readonly word: string;
  readonly tone: Tone;
  readonly icon: LucideIcon;
  readonly meaning: string;
}

export function LookBadge({ word, tone, icon, meaning }: Look): ReactNode {
  return (
    <Badge tone={tone} icon={icon} title={meaning}>
      {word}
    </Badge>
  );
}

export const EFFECT_LOOKS: Record<Effect, Look> = {
  breaks: { word: "breaks", tone: "bad", icon: CircleX, meaning: "Its job fails when it next runs" },
  blocked: {
    word: "blocked",
    tone: "warn",
    icon: CirclePause,
    meaning: "It waits for something that fails, and goes stale",
  },
  changes: { word: "changes", tone: "info", icon: Diff, meaning: "It runs, and its data differs" },
  possible: {
    word: "possible",
    tone: "doubt",
    icon: CircleHelp,
    meaning: "Only uncertain lineage leads to it",
  },
};

export function EffectBadge({ effect }: { effect: Effect }): ReactNode {
  return <LookBadge {...EFFECT_LOOKS[effect]} />;
}

const RUN_LOOKS: Record<RunState, [Tone, string]> = {
  NEW: ["plain", "Announced"],
  RUNNING: ["info", "Running"],
  COMPLETE: ["good", "Succeeded"],
  FAIL: ["bad", "Failed"],
  ABORT: ["bad", "Aborted"],
};

export function RunBadge({ state, at }: { state: RunState; at?: string }): ReactNode {
  const [tone, word] = RUN_LOOKS[state];
  return (
    <Badge tone={tone}>
      <span>
        {word} {at && <Time at={at} />}
      </span>
    </Badge>
  );
}

/** Given the open incidents that reach a dataset. */
export function SuspectBadge({ suspect: [id] = [] }: { suspect: readonly string[] | undefined }): ReactNode {
  return (
    id && (
      <a className="badge warn" href={link("incident", { id })} title="An open incident reaches it">
        <TriangleAlert />
        Suspect
      </a>
    )
  );
}

export function StatusBadges({ status }: { status: Status | undefined }): ReactNode {
  const { lastRun, quality, freshness, overdue } = status ?? {};
  const isStale = overdue || freshness?.status === "warn" || freshness?.status === "error";
  if (!lastRun && !quality && !isStale) return <span className="muted small">No runs reported</span>;
  return (
    <>
      {lastRun && <RunBadge state={lastRun.state} at={lastRun.at} />}
      {quality && (
        <Badge tone={quality.failing.length === 0 ? "good" : quality.result === "warn" ? "warn" : "bad"}>
          {quality.passed} of {count(quality.total, "test")} passed
        </Badge>
      )}
      {isStale && (
        <Badge tone="warn" icon={Clock}>
          Stale
        </Badge>
      )}
    </>
  );
}
