import type { ReactNode } from "react";
import { assetText } from "../../src/model/app-links.js";
import type { EdgeReview } from "../../src/model/trust.js";
import { useAnswer } from "../api/queries.js";
import type { Named } from "../shell/router.js";
import { ActionButton } from "./ActionButton.js";
import { Badge } from "./badges.js";
import { Card, List } from "./layout.js";
import { AssetLink, nameOf, Time } from "./text.js";

const DECISIONS = {
  confirm: ["Confirm", "It will count as exact, also after the next scan."],
  reject: ["Reject", "It will be left out of answers, which will say so."],
  reset: ["Undo", "It goes back to being inferred."],
} as const;

interface Inferred {
  readonly from: Named;
  readonly to: Named;
  /** Of either end. */
  readonly owners: readonly string[];
}

function ReviewButton({ from, to, owners, decision }: Inferred & Pick<EdgeReview, "decision">): ReactNode {
  const [label, meaning] = DECISIONS[decision];
  const [start, end] = [from, to].map((each) =>
    nameOf(each.column === "*" ? { ...each, column: null } : each),
  );
  return (
    <ActionButton
      label={label}
      title={`${label}: ${start} → ${end}`}
      look="small"
      fields={{
        owner: { label: "For the owner of either end", initial: owners[0] },
        reason: { label: "Reason", optional: decision !== "reject" },
      }}
      operation="review"
      input={({ owner, reason }) => ({
        from: assetText(from),
        to: assetText(to),
        environment: to.environment,
        decision,
        owner,
        reason: reason || undefined,
      })}
    >
      {meaning}
    </ActionButton>
  );
}

export function ReviewButtons(edge: Inferred): ReactNode {
  return (
    <div className="row">
      <ReviewButton {...edge} decision="confirm" />
      <ReviewButton {...edge} decision="reject" />
    </div>
  );
}

export function Reviews(): ReactNode {
  const { reviews = [] } = useAnswer("reviews", {}).data ?? {};
  if (reviews.length === 0) return null;
  return (
    <Card title="Reviewed edges" note={reviews.length}>
      <List items={reviews}>
        {({ from, to, decision, owner, reason, at, standing }) => (
          <>
            <span className="grow">
              <AssetLink to={from} view="lineage" /> → <AssetLink to={to} view="lineage" />
              <span className="reason">
                {owner}, <Time at={at} />
                {reason && `: ${reason}`}
              </span>
            </span>
            <div className="row">
              {standing !== "applies" && <Badge tone="warn">{standing}</Badge>}
              <Badge tone={decision === "confirm" ? "good" : "plain"}>{decision}ed</Badge>
              <ReviewButton from={from} to={to} owners={[owner]} decision="reset" />
            </div>
          </>
        )}
      </List>
    </Card>
  );
}
