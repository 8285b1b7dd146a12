import { type ReactNode, useContext, useMemo } from "react";
import type { Affected, OwnerToTell } from "../../../src/analysis/impact/types.js";
import { assetText } from "../../../src/model/app-links.js";
import { append } from "../../../src/model/knowledge/collections.js";
import { contactsText, countsText, reasonText } from "../../../src/report/impact-words.js";
import { usageText } from "../../../src/report/usage-text.js";
import { columnsText, count } from "../../../src/report/words.js";
import { adjust, assetLink, useRoute } from "../../shell/router.js";
import { EffectBadge, StatusBadges, SuspectBadge, TierBadge } from "../../ui/badges.js";
import { Facts, useSome } from "../../ui/layout.js";
import { briefAmong } from "../../ui/names.js";
import { PathSteps } from "../../ui/PathSteps.js";
import { breakable, capital, Offline, PlaceText } from "../../ui/text.js";
import type { Reach } from "./Blast.js";

export type OwnerAction = (owner: string) => ReactNode;
type Ranked = readonly [rank: number, consumer: Affected, name: string];

const MOST_OWNERS = 20;
const MOST_OF_AN_OWNER = 8;
const MOST_OF_ALL = 100;
const MOST_COLUMNS = 12;

interface Props {
  readonly impact: Reach;
  readonly byOwner: boolean;
  readonly ownerAction?: OwnerAction;
  readonly onAll?: () => void;
}

export function Consumers({ impact: { affected, notify }, byOwner, ownerAction, onAll }: Props): ReactNode {
  const { ranked, owned } = useMemo(() => {
    const brief = briefAmong(affected);
    const all = affected.map((consumer, index): Ranked => [index + 1, consumer, brief(consumer).dataset]);
    const groups = new Map<string | null, Ranked[]>();
    for (const each of all)
      for (const owner of each[1].owners.length > 0 ? each[1].owners : [null]) append(groups, owner, each);
    return { ranked: all, owned: groups };
  }, [affected]);
  const [owners, moreOwners] = useSome(notify, MOST_OWNERS);
  if (affected.length === 0) return null;
  if (!byOwner) {
    return (
      <div className="card">
        <Rows ranked={ranked} most={MOST_OF_ALL} withOwners />
      </div>
    );
  }
  return (
    <>
      {owners.map((entry) => (
        <Owner
          key={JSON.stringify(entry.owner)}
          entry={entry}
          ranked={owned.get(entry.owner) ?? []}
          onAll={onAll}
        >
          {entry.owner !== null && ownerAction?.(entry.owner)}
        </Owner>
      ))}
      {moreOwners}
    </>
  );
}

function Owner(props: {
  entry: OwnerToTell;
  ranked: readonly Ranked[];
  onAll?: () => void;
  children: ReactNode;
}): ReactNode {
  const { entry, ranked } = props;
  const missing = Object.values(entry.counts).reduce((sum, amount) => sum + amount, 0) - ranked.length;
  return (
    <div className="card">
      <div className="row card-head">
        <div className="grow">
          <h3>
            {entry.owner ?? "No owner"} <span className="qualifier small">{contactsText(entry)}</span>
          </h3>
          <p className="muted small">{countsText(entry.counts)}</p>
        </div>
        {props.children}
      </div>
      <Rows ranked={ranked} most={MOST_OF_AN_OWNER} />
      {missing > 0 && props.onAll && (
        <button type="button" className="more" onClick={props.onAll}>
          Load {count(missing, "less urgent consumer")}
        </button>
      )}
    </div>
  );
}

function Rows({
  ranked,
  most,
  withOwners,
}: {
  ranked: readonly Ranked[];
  most: number;
  withOwners?: boolean;
}): ReactNode {
  const [shown, more] = useSome(ranked, most);
  const { consumer: chosen } = useRoute().parameters;
  return (
    <>
      <ol className="consumers">
        {shown.map(([rank, consumer, name]) => {
          const isChosen = assetText(consumer) === chosen;
          const choose = (): void =>
            adjust({ consumer: isChosen ? null : assetText(consumer), inspect: null });
          return (
            <li key={rank} value={rank}>
              <button type="button" aria-expanded={isChosen} onClick={choose}>
                <span className="rank">{rank}</span>
                <span className="grow">
                  <span className="name" title={consumer.dataset}>
                    {breakable(name)}
                  </span>{" "}
                  <TierBadge tier={consumer.tier} />
                  <span className="reason">
                    {breakable(capital(reasonText(consumer)))}
                    {withOwners && consumer.owners.length > 0 && ` · ${consumer.owners.join(", ")}`}
                  </span>
                </span>
                <EffectBadge effect={consumer.effect} />
              </button>
              {isChosen && <Explanation consumer={consumer} />}
            </li>
          );
        })}
      </ol>
      {more}
    </>
  );
}

function Explanation({ consumer }: { consumer: Affected }): ReactNode {
  const { at, path, scoreReasons, status, kind } = consumer;
  const isOffline = useContext(Offline);
  return (
    <div className="explanation stack">
      <Facts
        facts={{
          Where: at && <PlaceText at={at} />,
          Affects: columnsText(consumer, MOST_COLUMNS),
          State: (
            <>
              <SuspectBadge suspect={isOffline ? [] : consumer.suspect} />
              <StatusBadges status={status} />
            </>
          ),
          Usage: usageText(consumer.usage),
          "Ranked by": scoreReasons.map(({ reason }) => reason).join(", "),
        }}
      />
      <PathSteps path={path} />
      {!isOffline && !("reader" in consumer) && <a href={assetLink("asset", consumer)}>Open this {kind}</a>}
    </div>
  );
}
