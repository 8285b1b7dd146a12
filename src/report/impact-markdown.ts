import type { Affected, Impact } from "../analysis/impact/types.js";
import type { Place, Ref } from "../model/lineage.js";
import { withDbtNames } from "./dbt-names.js";
import { markdownName, markdownText } from "./escape.js";
import { groupByCause, othersText } from "./gaps.js";
import { termSentence } from "./glossary-text.js";
import { changeText, countsText, reasonText, shortenerFor, verdictText } from "./impact-words.js";
import {
  columnsText,
  endText,
  hiddenText,
  pathStops,
  placeText,
  refText,
  statusText,
  suspectText,
} from "./words.js";

const MOST_COLUMNS = 12;

export function* impactMarkdown(result: Impact): Generator<string> {
  const impact = withDbtNames(result);
  const { affected, writers, tests, notify, gaps } = impact;
  const shorten = shortenerFor(impact);
  yield `## Impact\n\n${changeText(result, (ref) => markdownName(refText(ref)))}: **${verdictText(impact)}**\n`;
  yield* section(
    "In business terms",
    impact.terms.map((term) => termSentence(term, markdownText)),
  );
  if (affected.length > 0) {
    yield "\n| Tier | Effect | Consumer | Owner | Why | Affects |\n|---|---|---|---|---|---|\n";
    for (const consumer of affected) yield `| ${cellsOf(consumer).join(" | ")} |\n`;
    yield "\n<details><summary>Paths</summary>\n\n";
    for (const consumer of affected) yield `- ${pathOf(consumer, shorten)}\n`;
    yield "\n</details>\n";
  }
  if (hiddenText(impact.hidden)) yield `\n${hiddenText(impact.hidden)}\n`;
  yield* section(
    "Jobs that write to it",
    writers.map(({ job, at }) => `${markdownName(job.name)}${atText(at)}`),
  );
  yield* section(
    "Tests",
    tests.map(({ effect, dataset, at }) => `${effect}: ${markdownName(dataset)}${atText(at)}`),
  );
  yield* ownerSection(notify);
  yield* gapSection(gaps);
}

export function ownerSection(notify: Impact["notify"]): Generator<string> {
  return section(
    "Who to tell",
    notify.map((entry) => {
      const contacts = Object.values(entry.contacts).map(markdownName).join(", ");
      return `${markdownText(entry.owner ?? "No owner")}${contacts && ` (${contacts})`}: ${countsText(entry.counts)}`;
    }),
  );
}

export function gapSection(gaps: Impact["gaps"]): Generator<string> {
  return section(
    "Blind spots",
    groupByCause(gaps).map((cause) => {
      const { message, fix = "", at } = cause.first;
      const others = othersText(cause, (place) => markdownName(placeText(place)));
      return `${markdownText(`${message} ${fix}`.trim())}${atText(at)} ${others}`.trim();
    }),
  );
}

export function* section(title: string, items: readonly string[]): Generator<string> {
  if (items.length === 0) return;
  yield `\n### ${title}\n\n`;
  for (const item of items) yield `- ${item}\n`;
}

function atText(at: Place | undefined): string {
  return at ? ` (${markdownName(placeText(at))})` : "";
}

function cellsOf(consumer: Affected): string[] {
  const { tier, effect, dataset, kind, owners, at, status } = consumer;
  const state = [suspectText(consumer), statusText(status)].filter(Boolean).join("; ");
  return [
    tier === "critical" ? `**${tier}**` : tier,
    effect === "breaks" ? `**${effect}**` : effect,
    `${markdownName(dataset)} (${state ? `${kind}; ${state}` : kind})`,
    markdownText(owners.join(", ") || "none"),
    markdownText(reasonText(consumer)) + atText(at),
    markdownText(columnsText(consumer, MOST_COLUMNS)),
  ];
}

function pathOf({ path }: Affected, shorten: (ref: Ref) => Ref): string {
  return pathStops(path, (end, at) => markdownName(endText(shorten(end))) + atText(at)).join(" → ");
}
