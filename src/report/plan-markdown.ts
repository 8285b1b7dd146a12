import type { Plan, PlanStep } from "../analysis/plan/types.js";
import { appLink } from "../model/app-links.js";
import { markdownName, markdownText } from "./escape.js";
import { gapSection, ownerSection, section } from "./impact-markdown.js";
import { plannedText, reachText, standingText, stepText, windowSentences } from "./plan-words.js";

/** The notice to send to owners. */
export function* planMarkdown(plan: Plan, appUrl?: string): Generator<string> {
  yield `## Change notice${plan.title ? `: ${markdownText(plan.title)}` : ""}\n\n`;
  yield `Plan ${markdownName(plan.id)}: **${reachText(plan)}.**\n`;
  if (appUrl) yield `\n[Open this plan in knockon](${appLink(appUrl, "plan", { id: plan.id })})\n`;
  yield* section(
    "Changes",
    plan.changes.map(
      (change) => `${plannedText(change, markdownName)} (${markdownText(standingText(change))})`,
    ),
  );
  if (plan.consumers.length > 0) {
    yield "\n### Consumers\n\n| Tier | Effect | Consumer | Owner | Why | State |\n|---|---|---|---|---|---|\n";
  }
  for (const consumer of plan.consumers) {
    const { tier, effect, dataset, owners, reason } = consumer;
    const texts = [owners.join(", ") || "none", reason, standingText(consumer)].map(markdownText);
    yield `| ${[tier, effect, markdownName(dataset), ...texts].join(" | ")} |\n`;
  }
  yield* ownerSection(plan.notify);
  yield `\n### Quietest window\n\n${windowSentences(plan.window).join(" ")}\n`;
  yield* steps("Rebuild order", plan.rebuild);
  yield* steps("Rollback order", plan.rollback);
  yield* section(
    "Checklist",
    plan.checklist.map((item) => `[ ] ${markdownText(item)}`),
  );
  yield* gapSection(plan.gaps);
}

function* steps(title: string, order: readonly PlanStep[]): Generator<string> {
  yield `\n### ${title}\n\n`;
  for (const [index, step] of order.entries()) yield `${index + 1}. ${stepText(step, markdownName)}\n`;
}
