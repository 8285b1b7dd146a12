import { type ReactNode, useContext, useEffect, useRef } from "react";
import { count } from "../../src/report/words.js";
import { assetLink } from "../shell/router.js";
import { GapList } from "../ui/BlindSpots.js";
import { KindIcon, LookBadge, TierBadge } from "../ui/badges.js";
import { PanelHeading } from "../ui/Dialog.js";
import { Facts, List } from "../ui/layout.js";
import { AssetLink, nameOf, Offline } from "../ui/text.js";
import type { Table } from "./diagram.js";
import { type Fold, REVEALED_AT_ONCE } from "./fold.js";

/** Beside the graph. It takes the focus, and gives it back. */
export function Panel(props: { title: string; onClose: () => void; children: ReactNode }): ReactNode {
  const ref = useRef<HTMLElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    ref.current?.focus({ preventScroll: true });
    return () => {
      const isLost = document.activeElement === document.body;
      if (isLost && (opener instanceof HTMLElement || opener instanceof SVGElement))
        opener.focus({ preventScroll: true });
    };
  }, []);
  return (
    <section
      ref={ref}
      className="panel stack"
      aria-label={props.title}
      tabIndex={-1}
      onKeyDown={({ key }) => key === "Escape" && !ref.current?.querySelector("dialog") && props.onClose()}
    >
      <PanelHeading title={props.title} onClose={props.onClose} />
      {props.children}
    </section>
  );
}

export function TablePanel({ table, onClose }: { table: Table; onClose: () => void }): ReactNode {
  const { named, kind, tier, owners, badge, gaps } = table;
  const isStored = !useContext(Offline) && named.namespace !== undefined && !table.isReader;
  return (
    <Panel title={nameOf(named)} onClose={onClose}>
      <Facts
        facts={{
          Finding: badge && (
            <>
              <LookBadge {...badge} /> {badge.meaning}
            </>
          ),
          Kind: kind,
          Tier: tier && <TierBadge tier={tier} always />,
          Owner: owners && (owners.join(", ") || "None"),
          Namespace: named.namespace,
          Environment: named.environment,
          Columns: table.columns.length > 0 && table.columns.length,
        }}
      />
      {isStored && (
        <div className="row wrap">
          <a className="button" href={assetLink("asset", named)}>
            Overview
          </a>
          <a className="button" href={assetLink("lineage", named)}>
            Its lineage
          </a>
          <a className="button" href={assetLink("impact", named)}>
            Its impact
          </a>
        </div>
      )}
      {gaps.length > 0 && (
        <div>
          <h3>{count(gaps.length, "blind spot")}</h3>
          <GapList gaps={gaps} />
        </div>
      )}
    </Panel>
  );
}

export function FoldPanel(props: { fold: Fold; onReveal: () => void; onClose: () => void }): ReactNode {
  const { side, parent, members, unlisted, beyond } = props.fold;
  const title = `More ${side === "downstream" ? "consumers" : "sources"} of ${nameOf(parent.named)}`;
  return (
    <Panel title={title} onClose={props.onClose}>
      {beyond > 0 && <p className="muted">Past these lie {count(beyond, "more dataset")}.</p>}
      <div className="row wrap">
        {members.length > 0 && (
          <button type="button" className="button primary" onClick={props.onReveal}>
            {members.length > REVEALED_AT_ONCE ? `Draw ${REVEALED_AT_ONCE} of them` : "Draw them"}
          </button>
        )}
        {unlisted > 0 && (
          <a className="button" href={assetLink("asset", parent.named)}>
            List them all
          </a>
        )}
        {unlisted > 0 && (
          <a className="button" href={assetLink("lineage", parent.named)}>
            Start from here
          </a>
        )}
      </div>
      <div>
        <List items={members} most={50}>
          {({ named, kind, tier, badge }) => (
            <>
              <KindIcon kind={kind} />
              <span className="grow">
                <AssetLink to={named} view="lineage" />
              </span>
              <TierBadge tier={tier} />
              {badge && <LookBadge {...badge} />}
            </>
          )}
        </List>
      </div>
    </Panel>
  );
}
