import type { ReactNode } from "react";
import type { ChangeKind, Effect, Impact } from "../../../src/analysis/impact/types.js";
import { assetText } from "../../../src/model/app-links.js";
import type { Tier } from "../../../src/model/dataset.js";
import { impactMarkdown } from "../../../src/report/impact-markdown.js";
import { changeText, verdictText } from "../../../src/report/impact-words.js";
import { call } from "../../api/client.js";
import { useAnswer } from "../../api/queries.js";
import { adjust, useRoute } from "../../shell/router.js";
import { ParameterChoice } from "../../ui/controls.js";
import { briefAmong } from "../../ui/names.js";
import { Loaded } from "../../ui/states.js";
import { nameOf } from "../../ui/text.js";
import { AssetFrame, ColumnChoice, type Subject } from "../asset/AssetFrame.js";
import { Blast } from "./Blast.js";
import { Exports } from "./Exports.js";
import { SavePlan } from "./SavePlan.js";
import { OwnerSignOff } from "./SignOff.js";

/** The counts cover every consumer. Only their rows and paths come a page at a time. */
const FIRST_PAGE = 100;

const CHANGES: Record<Exclude<ChangeKind, "values"> | "", string> = {
  "": "changes its values",
  drop: "is dropped",
  rename: "is renamed",
  type: "changes its type",
  rows: "gains or loses rows",
  late: "is late",
};
const TIERS = [
  ["", "Every tier"],
  ["important", "Important or critical"],
  ["critical", "Critical only"],
] as const;

export function ImpactView(): ReactNode {
  return <AssetFrame View={Question} />;
}

function Question({ about, detail }: Subject): ReactNode {
  const { change, tier, effect, all } = useRoute().parameters;
  const question = {
    ...about,
    change: change as ChangeKind | undefined,
    tier: tier as Tier | undefined,
    effect: effect ? [effect as Effect] : undefined,
  };
  const answer = useAnswer("impact", { ...question, limit: all ? undefined : FIRST_PAGE }, { keep: true });
  const impact = answer.error ? undefined : answer.data;
  const isCurrent = impact !== undefined && !answer.isPlaceholderData;
  const whole = async (shown: Impact): Promise<Impact> =>
    shown.hidden.byPaging === 0 ? shown : call("impact", question);
  const signOffs = useAnswer("signOffs", impact && { digest: impact.digest });
  return (
    <>
      <div className="toolbar">
        <span className="strong">What if</span>
        <ColumnChoice detail={detail.data} whole={`the whole ${detail.data?.kind ?? "dataset"}`} />
        <ParameterChoice name="change" label="Kind of change" options={Object.entries(CHANGES)} />
        <span className="grow" />
        <ParameterChoice name="tier" label="Tier" options={TIERS} />
        {isCurrent && <Exports load={() => whole(impact)} markdown={impactMarkdown} />}
        {isCurrent && !about.asOf && <SavePlan about={about} change={question.change} />}
      </div>
      <Loaded answer={answer}>
        {(shown) => (
          <Blast
            key={shown.changes.map(assetText).join()}
            impact={shown}
            busy={!isCurrent}
            headline={
              <p className="verdict" role="status">
                {changeText(shown, (ref) => nameOf(briefAmong([ref])(ref)))}:{" "}
                <strong>{verdictText(shown)}</strong>
              </p>
            }
            onEffect={(chosen) => adjust({ effect: chosen === effect ? null : chosen })}
            onAll={() => adjust({ all: "on" })}
            ownerAction={(owner) =>
              // Consent is to all that happens to an owner, so it is not offered beside a part of it.
              isCurrent &&
              !about.asOf &&
              shown.hidden.byFilters === 0 && (
                <OwnerSignOff owner={owner} digest={shown.digest} given={signOffs.data ?? []}>
                  This records that {owner} accepts this impact. It lapses if the impact changes. A pull
                  request needs its own sign-off, since that is bound to its code.
                </OwnerSignOff>
              )
            }
          />
        )}
      </Loaded>
    </>
  );
}
