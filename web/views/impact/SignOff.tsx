import type { ReactNode } from "react";
import type { SignOff } from "../../../src/model/records.js";
import { timeText } from "../../../src/report/words.js";
import { ActionButton, BY } from "../../ui/ActionButton.js";
import { Badge } from "../../ui/badges.js";

interface Props {
  readonly owner: string;
  readonly digest: string;
  readonly given: readonly SignOff[];
  /** What signing off means here. */
  readonly children: ReactNode;
}

export function OwnerSignOff({ owner, digest, given, children }: Props): ReactNode {
  const signed = given.find((each) => each.owner === owner && each.digest === digest);
  if (signed) {
    return (
      <Badge tone="good" title={`${timeText(signed.at)}: ${signed.reason}`}>
        Signed off by {signed.by}
      </Badge>
    );
  }
  return (
    <ActionButton
      label="Sign off"
      title={`Sign off for ${owner}`}
      look="small"
      fields={{ by: BY, reason: { label: "Reason" } }}
      operation="signOff"
      input={(values) => ({ ...values, digest, owner, at: new Date().toJSON(), via: "command" as const })}
    >
      {children}
    </ActionButton>
  );
}
