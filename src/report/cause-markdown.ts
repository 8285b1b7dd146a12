import type { Incident } from "../analysis/cause/incident-types.js";
import type { Branch, Why } from "../analysis/cause/types.js";
import { appLink } from "../model/app-links.js";
import { whyVerdict } from "./cause-text.js";
import { markdownName, markdownText } from "./escape.js";
import { gapSection, section } from "./impact-markdown.js";
import { ACTIONS, answerText, incidentFacts } from "./incident-text.js";
import { refText, timeText } from "./words.js";

export function* whyMarkdown(why: Why): Generator<string> {
  yield `## Why ${markdownName(refText(why.asset))}: ${markdownText(whyVerdict(why))}\n`;
  yield* section(
    "Candidates",
    why.causes.map(({ dataset, since, runId, inheritedFrom, evidence }) => {
      const facts = [
        `since ${timeText(since)}`,
        runId && `first bad run ${markdownName(runId)}`,
        inheritedFrom && `inherited from ${markdownName(inheritedFrom.name)}`,
      ];
      const lines = evidence.map((line) => `\n  - ${markdownText(line)}`).join("");
      return `${markdownName(dataset)}: ${facts.filter(Boolean).join(", ")}${lines}`;
    }),
  );
  const item = ({ dataset, reason }: Branch): string => `${markdownName(dataset)}: ${markdownText(reason)}`;
  yield* section("Looks healthy", why.healthy.map(item));
  yield* section("No evidence", why.noEvidence.map(item));
  yield* gapSection(why.gaps);
}

export function* incidentMarkdown(incident: Incident, appUrl?: string): Generator<string> {
  const { id, title, status, affected, tell, gaps } = incident;
  yield `## ${id} (${status}): ${markdownText(title)}\n\n`;
  if (appUrl) yield `[Open this incident in knockon](${appLink(appUrl, "incident", { id })})\n\n`;
  for (const [name, value] of incidentFacts(incident)) yield `- ${name}: ${markdownText(value)}\n`;
  for (const [action, name] of ACTIONS) {
    const items = affected
      .filter((each) => each.action === action)
      .map(
        ({ dataset, tier, effect, owners }) =>
          `${markdownName(dataset)}: ${tier}, ${effect}, ${markdownText(owners.join(", ") || "no owner")}`,
      );
    yield* section(name, items);
  }
  yield* section(
    "Tell",
    tell.map((each) =>
      markdownText(
        [each.owner ?? "no owner", each.tier, answerText(each, incident)].filter(Boolean).join(", "),
      ),
    ),
  );
  yield* gapSection(gaps);
}
