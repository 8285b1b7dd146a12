import { ClipboardList } from "lucide-react";
import type { ReactNode } from "react";
import type { ChangeKind } from "../../../src/analysis/impact/types.js";
import { go, link } from "../../shell/router.js";
import { ActionButton } from "../../ui/ActionButton.js";
import type { About } from "../asset/AssetFrame.js";

export function SavePlan({
  about: { asset, environment },
  change,
}: {
  about: About;
  change?: ChangeKind;
}): ReactNode {
  return (
    <ActionButton
      label="Save as a plan"
      icon={ClipboardList}
      look="primary"
      fields={{ title: { label: "What the change is for", optional: true } }}
      operation="plan"
      input={({ title }) => ({ asset, environment, change, title: title || undefined })}
      onDone={({ id }) => go(link("plan", { id }))}
    >
      A plan is a notice to share with owners: who is affected, the quietest time, and the order of rebuilding
      and rolling back. Later it is compared with what happened.
    </ActionButton>
  );
}
