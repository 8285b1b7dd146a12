import { type ReactNode, useContext, useMemo } from "react";
import type { Affected, Effect, Impact } from "../../../src/analysis/impact/types.js";
import { assetText } from "../../../src/model/app-links.js";
import type { Ref } from "../../../src/model/lineage.js";
import { termSentence } from "../../../src/report/glossary-text.js";
import { count, hiddenText, someOf } from "../../../src/report/words.js";
import { Canvas } from "../../graph/Canvas.js";
import { edgeDiagram, edgeKey, idOf } from "../../graph/diagram.js";
import type { Focus } from "../../graph/scene.js";
import { adjust, useRoute } from "../../shell/router.js";
import { BlindSpots } from "../../ui/BlindSpots.js";
import { EFFECT_LOOKS, EffectBadge } from "../../ui/badges.js";
import { Toggle } from "../../ui/controls.js";
import { Card, List } from "../../ui/layout.js";
import { Tiles } from "../../ui/Tiles.js";
import { capital, nameOf, Offline, PlaceText } from "../../ui/text.js";
import { Consumers, type OwnerAction } from "./Consumers.js";

/** What an impact, a check and an incident have in common. */
export type Reach = Pick<Impact, "summary" | "affected" | "notify" | "gaps"> &
  Partial<Pick<Impact, "terms" | "tests" | "writers" | "hidden">> & { readonly changes: readonly Ref[] };

interface Props {
  readonly impact: Reach;
  readonly headline: ReactNode;
  /** A newer answer is on its way. */
  readonly busy?: boolean;
  readonly onEffect?: (effect: Effect) => void;
  readonly onAll?: () => void;
  readonly ownerAction?: OwnerAction;
}

/** The most urgent consumers are drawn however far away they are. */
const ALWAYS_DRAWN = 5;
const MOST_TERMS = 2;

/** The ranked list, beside the graph that explains it. */
export function Blast({ impact, headline, busy, onEffect, onAll, ownerAction }: Props): ReactNode {
  const {
    summary,
    affected,
    gaps,
    terms = [],
    tests = [],
    writers = [],
    hidden = { byFilters: 0, byPaging: 0 },
  } = impact;
  const { effect: only, group } = useRoute().parameters;
  return (
    <div className="beside" aria-busy={busy}>
      <div className="side stack">
        {headline}
        <BlindSpots gaps={gaps} />
        {summary.total + hidden.byFilters > 0 && (
          <Tiles looks={EFFECT_LOOKS} amounts={summary} chosen={only} onChoose={onEffect} partial />
        )}
        {terms.length > 0 && (
          <details className="card terms small">
            <summary>
              Affects{" "}
              <span className="strong">
                {someOf(
                  terms.map(({ term }) => term),
                  MOST_TERMS,
                )}
              </span>
            </summary>
            <List items={terms}>{(term) => capital(termSentence(term))}</List>
          </details>
        )}
        {hidden.byFilters + (hidden.byAccess ?? 0) > 0 && (
          <p className="notice">{hiddenText({ ...hidden, byPaging: 0 })}</p>
        )}
        {summary.total > 0 && (
          <div className="row">
            <h2 className="grow">
              {hidden.byPaging > 0 && `The ${affected.length} most urgent of `}
              {count(summary.total, "consumer")}
            </h2>
            {hidden.byPaging > 0 && (
              <button type="button" className="button small" onClick={onAll}>
                List all
              </button>
            )}
            <Toggle
              label="By owner"
              on={group !== "off"}
              onChange={(on) => adjust({ group: on ? null : "off" })}
            />
          </div>
        )}
        <Consumers impact={impact} byOwner={group !== "off"} ownerAction={ownerAction} onAll={onAll} />
        {writers.length > 0 && (
          <Card title="Jobs that write to it" note="They must change with it">
            <List items={writers}>
              {({ job, at }) => (
                <span>
                  {job.name} <PlaceText at={at} />
                </span>
              )}
            </List>
          </Card>
        )}
        {tests.length > 0 && (
          <Card title="Tests" note={tests.length}>
            <List items={tests} most={3}>
              {({ dataset, effect }) => (
                <>
                  <span className="grow">{dataset}</span>
                  <EffectBadge effect={effect} />
                </>
              )}
            </List>
          </Card>
        )}
      </div>
      {impact.changes.length > 0 && <Paths impact={impact} />}
    </div>
  );
}

function Paths({ impact }: { impact: Reach }): ReactNode {
  const { changes, affected, gaps, hidden } = impact;
  const { consumer } = useRoute().parameters;
  const diagram = useMemo(() => {
    const known = affected.map(({ kind, tier, owners, effect, ...named }) => ({
      named,
      kind,
      tier,
      owners,
      isReader: named.reader !== undefined,
      badge: EFFECT_LOOKS[effect],
    }));
    return edgeDiagram(
      changes,
      affected.flatMap(({ path }) => path),
      known,
      gaps,
    );
  }, [changes, affected, gaps]);
  const focus = useMemo((): Focus => {
    const tableOf = ({ namespace, dataset }: Ref): string => idOf({ namespace, dataset });
    const chosen = affected.find((each) => assetText(each) === consumer);
    const pinned = [...affected.slice(0, ALWAYS_DRAWN), ...(chosen ? [chosen] : [])];
    return {
      pinned: new Set(pinned.flatMap(({ path }: Affected) => path.map(({ to }) => tableOf(to)))),
      lit: chosen && new Set(chosen.path.map(edgeKey)),
      chosen: changes.flatMap((change) =>
        change.column === null ? [] : { table: tableOf(change), column: change.column },
      ),
    };
  }, [changes, affected, consumer]);
  const isOffline = useContext(Offline);
  return (
    <Canvas
      diagram={diagram}
      focus={focus}
      name={`impact-${changes.slice(0, 1).map(nameOf)}`}
      code={isOffline ? "none" : "store"}
    >
      {affected.length > 0 && (
        <p className="hint muted">
          {hidden?.byPaging
            ? `One path to each of the ${affected.length} most urgent.`
            : "One path to each consumer."}{" "}
          Choose a line to see its SQL.
        </p>
      )}
    </Canvas>
  );
}
