import { Siren } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import type { Why } from "../../../src/analysis/cause/types.js";
import { assetText } from "../../../src/model/app-links.js";
import { whyVerdict } from "../../../src/report/cause-text.js";
import { useAnswer } from "../../api/queries.js";
import { Canvas } from "../../graph/Canvas.js";
import { edgeDiagram, idOf, lineageDiagram, narrowed } from "../../graph/diagram.js";
import { go, link } from "../../shell/router.js";
import { ActionButton } from "../../ui/ActionButton.js";
import { BlindSpots } from "../../ui/BlindSpots.js";
import type { Look } from "../../ui/badges.js";
import { TimeInput } from "../../ui/controls.js";
import { Loaded } from "../../ui/states.js";
import { capital, nameOf, Time } from "../../ui/text.js";
import { type About, AssetFrame, ColumnChoice, type Subject } from "../asset/AssetFrame.js";
import { Branches, CAUSE_LOOKS, Candidates, lookOf, Timeline } from "./Causes.js";

export function WhyView(): ReactNode {
  return <AssetFrame View={Inquiry} />;
}

function Inquiry({ about: { asOf, ...about }, detail }: Subject): ReactNode {
  const answer = useAnswer("why", { ...about, at: asOf });
  return (
    <>
      <div className="toolbar">
        <span className="strong">What is wrong with</span>
        <ColumnChoice detail={detail.data} whole={`the whole ${detail.data?.kind ?? "dataset"}`} />
        <span className="grow" />
        <TimeInput name="asOf" label="As of" />
        <ActionButton
          label="Open an incident"
          icon={Siren}
          look="primary"
          fields={{ title: { label: "What is wrong" }, ticket: { label: "Ticket", optional: true } }}
          operation="openIncident"
          input={({ title, ticket }) => ({ ...about, title, ticket: ticket || undefined })}
          onDone={({ id }) => go(link("incident", { id }))}
        >
          Everything downstream shows as suspect until it is resolved, and owners are notified as knockon.yml
          says.
        </ActionButton>
      </div>
      <Loaded answer={answer}>
        {(why) => (
          <div className="beside">
            <div className="side stack">
              <p className="verdict" role="status">
                <strong>{capital(whyVerdict(why))}</strong>
                {why.at && (
                  <span className="reason">
                    As of <Time at={why.at} exact />
                  </span>
                )}
              </p>
              <BlindSpots gaps={why.gaps} />
              <Candidates why={why} />
              <Timeline signals={why.timeline} />
              <Branches title="Looks healthy" branches={why.healthy} />
              <Branches title="No evidence" branches={why.noEvidence} />
            </div>
            <Upstream why={why} about={{ ...about, asOf }} />
          </div>
        )}
      </Loaded>
    </>
  );
}

/** The paths from the candidates or, with none, all that was looked at. */
function Upstream({ why, about }: { why: Why; about: About }): ReactNode {
  const hasPaths = why.causes.some(({ path }) => path.length > 0);
  const asset = assetText({ ...why.asset, column: null });
  const { data: lineage } = useAnswer("lineage", hasPaths ? undefined : { ...about, asset });
  const drawn = useMemo(() => {
    const { causes, healthy, noEvidence, gaps } = why;
    const judged = [
      ...causes.map((named) => ({ named, badge: lookOf(named) })),
      ...healthy.map((named) => ({ named, badge: CAUSE_LOOKS.healthy })),
      ...noEvidence.map((named) => ({ named, badge: CAUSE_LOOKS.unknown })),
    ];
    if (lineage) {
      const badges = new Map<string, Look>(judged.map(({ named, badge }) => [idOf(named), badge]));
      const diagram = narrowed(lineageDiagram(lineage), ["upstream"], () => true);
      return {
        diagram: {
          ...diagram,
          tables: diagram.tables.map((table) => ({ ...table, badge: badges.get(table.id) })),
        },
        focus: {},
      };
    }
    const known = judged.map(({ named, badge }) => ({ named, badge, kind: named.kind, tier: named.tier }));
    const diagram = edgeDiagram(
      [why.asset],
      causes.flatMap(({ path }) => path),
      known,
      gaps,
    );
    const ends = causes.slice(0, 1).flatMap(({ path }) => path.map(({ from }) => idOf(from)));
    return { diagram, focus: { pinned: new Set(ends) } };
  }, [why, lineage]);
  return (hasPaths || lineage) && <Canvas {...drawn} name={`why-${nameOf(why.asset)}`} code="store" />;
}
