import type { CheckedPromise, ContractStanding, Contracts } from "../analysis/contracts/types.js";
import { oneLine } from "./escape.js";
import { gapLines } from "./gaps.js";
import { dim, type Line, type Piece, styled, table } from "./terminal.js";
import { count, placeText } from "./words.js";

const STYLES = { broken: "red", unknown: "yellow", kept: "green" } as const;

export function contractsVerdict({ summary: { broken, unknown, kept } }: Contracts): string {
  const rest = unknown > 0 ? `, and ${unknown} could not be judged` : "";
  return `Of ${count(broken + unknown + kept, "promise")}, ${broken} ${broken === 1 ? "is" : "are"} broken, ${kept} kept${rest}.`;
}

function promiseRow({ outcome, kind, column, promised, observed }: CheckedPromise): Piece[] {
  const subject = column === undefined ? promised : `${column}: ${promised}`;
  return [styled(STYLES[outcome], outcome), dim(kind), oneLine(subject), observed];
}

function* standingLines(standing: ContractStanding, full: boolean): Generator<Line> {
  const { dataset, contract, owners, tier, promises } = standing;
  const title = contract && [contract.standard === "dbt" ? "dbt contract" : contract.name, contract.version];
  const facts = [
    title?.filter(Boolean).join(" ") ?? "freshness promise",
    contract?.status !== "active" && contract?.status,
    tier !== "informational" && tier,
    owners.join(", "),
  ];
  yield [];
  yield [
    styled("bold", dataset),
    `  ${facts.filter(Boolean).join(" · ")}  `,
    styled("cyan", placeText(contract?.at)),
  ];
  const shown = promises.filter(({ outcome }) => full || outcome === "broken" || promises.length === 1);
  yield* table(shown.map(promiseRow));
  const folded = (["kept", "unknown"] as const).flatMap((outcome) => {
    const { length } = promises.filter((each) => each.outcome === outcome && !shown.includes(each));
    return length > 0 ? [`${length} ${outcome}`] : [];
  });
  if (folded.length > 0) yield ["  ", dim(`${folded.join(", ")}: --full lists them`)];
}

export function* contractsText(result: Contracts, full: boolean): Generator<Line> {
  yield result.contracts.length > 0
    ? [contractsVerdict(result)]
    : ["No promise is known. Scan an ODCS contract or a dbt project, or set `freshness` in knockon.yml."];
  for (const standing of result.contracts) yield* standingLines(standing, full);
  yield* gapLines(result.gaps, full);
}
