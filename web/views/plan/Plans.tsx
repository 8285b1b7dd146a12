import { ClipboardList } from "lucide-react";
import type { ReactNode } from "react";
import type { PlanBrief } from "../../../src/analysis/plan/types.js";
import { plannedText, reachText } from "../../../src/report/plan-words.js";
import { someOf } from "../../../src/report/words.js";
import { useAnswer } from "../../api/queries.js";
import { link } from "../../shell/router.js";
import { Page } from "../../ui/layout.js";
import { Paged, useLimit } from "../../ui/Paged.js";
import { Empty, Loaded } from "../../ui/states.js";
import { breakable, capital, Time } from "../../ui/text.js";

export function titleOf({ title, changes }: PlanBrief): string {
  return (
    title ??
    capital(
      someOf(
        changes.map((change) => plannedText(change)),
        2,
      ),
    )
  );
}

export function Plans(): ReactNode {
  const answer = useAnswer("plans", { limit: useLimit() }, { keep: true });
  return (
    <Page title="Plans" note="Changes that were announced before they were made.">
      <Loaded answer={answer}>
        {({ items, total }) =>
          total === 0 ? (
            <Empty icon={ClipboardList} title="No plan has been saved">
              Open the impact of a change and choose “Save as a plan”, or run <code>knockon plan</code>.
            </Empty>
          ) : (
            <Paged shown={items.length} total={total}>
              {items.map((plan) => (
                <a key={plan.id} href={link("plan", { id: plan.id })}>
                  <span className="grow">
                    <span className="name">{breakable(titleOf(plan))}</span>
                    <span className="reason">{capital(reachText(plan))}</span>
                  </span>
                  <span className="muted small">
                    <Time at={plan.createdAt} />
                  </span>
                </a>
              ))}
            </Paged>
          )
        }
      </Loaded>
    </Page>
  );
}
