import { History } from "lucide-react";
import type { ReactNode } from "react";
import type { Description } from "../../../src/analysis/explore/types.js";
import { type AppView, assetText } from "../../../src/model/app-links.js";
import { type Answer, useAnswer } from "../../api/queries.js";
import { adjust, assetLink, link, useRoute, useTitle } from "../../shell/router.js";
import { SearchBox } from "../../shell/SearchBox.js";
import { KindIcon, SuspectBadge, TierBadge } from "../../ui/badges.js";
import { Choice } from "../../ui/controls.js";
import { Page } from "../../ui/layout.js";
import { Failure } from "../../ui/states.js";
import { breakable, Name, Time } from "../../ui/text.js";

const TABS: readonly (readonly [AppView, string])[] = [
  ["asset", "Overview"],
  ["lineage", "Lineage"],
  ["impact", "Impact"],
  ["why", "Why is it wrong?"],
  ["privacy", "Privacy"],
];

/** The asset of the address, as every operation about one takes it. */
export interface About {
  readonly asset: string;
  readonly environment?: string;
  readonly asOf?: string;
}

export interface Subject {
  readonly about: About;
  readonly detail: Answer<"describe">;
}

/** The heading and tabs of every view of one asset. The view need not wait for them. */
export function AssetFrame({ View }: { View: (subject: Subject) => ReactNode }): ReactNode {
  const { view, parameters } = useRoute();
  const { asset, environment, asOf } = parameters;
  const about = asset === undefined ? undefined : { asset, environment, asOf };
  const detail = useAnswer("describe", about, { keep: true });
  const typed = asset?.split("::").at(-1) ?? "";
  useTitle(`${typed} · ${TABS.find(([tab]) => tab === view)?.[1]}`);
  if (!about) {
    return (
      <Page title="Choose an asset">
        <SearchBox />
      </Page>
    );
  }
  const shown = detail.error ? undefined : detail.data;
  return (
    <div className="frame" aria-busy={detail.isPlaceholderData}>
      <div className="asset-head">
        <div className="row wrap">
          {shown ? <Identity detail={shown} view={view as AppView} /> : <h1>{typed}</h1>}
          {asOf && (
            <button
              type="button"
              className="badge warn"
              title="Look at the present"
              onClick={() => adjust({ asOf: null })}
            >
              <History /> As of{" "}
              {Number.isNaN(Date.parse(asOf)) ? asOf : <Time at={new Date(asOf).toJSON()} exact />} ✕
            </button>
          )}
        </div>
        <nav className="tabs" aria-label="Views of this asset">
          {TABS.map(([tab, title]) => (
            <a key={tab} href={link(tab, { ...about })} aria-current={tab === view ? "page" : undefined}>
              {title}
            </a>
          ))}
        </nav>
      </div>
      {detail.error && !detail.isFetching ? (
        <Failure error={detail.error} />
      ) : (
        <View about={about} detail={detail} />
      )}
    </div>
  );
}

function Identity({ detail, view }: { detail: Description; view: AppView }): ReactNode {
  const { asset, dataset: name, kind, tier, owners, environment, namespace } = detail;
  return (
    <>
      <h1>
        <KindIcon kind={kind} />
        <span>
          {asset.column === null ? (
            <Name of={asset} />
          ) : (
            <>
              <a href={assetLink(view, { ...asset, environment, column: null })}>{breakable(name)}</a>.
              {asset.column}
            </>
          )}
        </span>
      </h1>
      <TierBadge tier={tier} />
      <SuspectBadge suspect={detail.suspect} />
      <span className="muted grow">
        {[kind, namespace, environment, owners.join(", ")].filter(Boolean).join(" · ")}
      </span>
    </>
  );
}

/** Moves the view to another column of its dataset. */
export function ColumnChoice({
  detail,
  whole,
}: {
  detail: Description | undefined;
  whole: string;
}): ReactNode {
  const names = new Set([...(detail?.columns ?? []), detail?.asset.column ?? ""]);
  names.delete("");
  const choose = (column: string): void =>
    adjust({
      asset: detail && assetText({ ...detail.asset, column }),
      consumer: null,
      trace: null,
      inspect: null,
    });
  return (
    <Choice
      label="Column"
      value={detail?.asset.column ?? ""}
      options={[["", whole], ...[...names].map((name) => [name, name] as const)]}
      onChange={choose}
    />
  );
}
