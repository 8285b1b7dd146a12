/** What a dataset's own mentions say of its use, without any log of reads. */
import { compareText, withoutBlanks } from "../../model/knowledge/collections.js";
import type { Identity } from "../../model/knowledge/identity.js";
import { ofType } from "../../model/knowledge/mention.js";
import type { Usage } from "../../model/usage.js";
import { DAY, RECENT } from "../tally.js";
import { droppedAt } from "./describe.js";
import { iso } from "./snapshot.js";

/** When a logged CREATE TABLE made it, if no log drops it. */
export function creationTime(identity: Identity): string | undefined {
  const times = ofType(identity.mentions, "report").flatMap(({ mention, confirmed }) =>
    mention.inferred && mention.lifecycle === "CREATE" ? (confirmed ?? []) : [],
  );
  return times.length > 0 && droppedAt(identity) === undefined ? iso(Math.min(...times)) : undefined;
}

/** What its own tool counted, such as the views of a dashboard. */
export function statedUsage(identity: Identity): Usage | undefined {
  const said = ofType(identity.mentions, "profile").filter(({ mention }) => mention.usage);
  const [latest] = said.sort((a, b) => b.seen - a.seen || compareText(a.id, b.id));
  if (!latest?.mention.usage) return undefined;
  const { count, lastAt, since, until = iso(latest.seen) } = latest.mention.usage;
  const [from, to] = [Date.parse(since ?? ""), Date.parse(until)];
  // A total says little of lately, so it is spread evenly over its time.
  const share = to - from > RECENT ? RECENT / (to - from) : 1;
  const isIdle = Date.parse(lastAt ?? until) <= to - RECENT;
  return withoutBlanks({
    ...{ source: "stated" as const, count, recent: isIdle ? 0 : Math.ceil(count * share), lastAt, users: [] },
    window: withoutBlanks({ from: since, to: until, days: Math.ceil((to - from) / DAY) || undefined }),
    columns: [],
  });
}
