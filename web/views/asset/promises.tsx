import type { ReactNode } from "react";
import type { PromiseOutcome } from "../../../src/analysis/contracts/types.js";
import { useAnswer } from "../../api/queries.js";
import { Badge, type Tone } from "../../ui/badges.js";
import { Card, List } from "../../ui/layout.js";
import { Refusal } from "../../ui/states.js";
import { capital } from "../../ui/text.js";
import type { About } from "./AssetFrame.js";

const TONES: Record<PromiseOutcome, Tone> = { broken: "bad", unknown: "doubt", kept: "good" };
const WORST_FIRST = Object.keys(TONES);

export function Contracts({ about }: { about: About }): ReactNode {
  const { data, error } = useAnswer("contracts", about);
  if (error) return <Refusal error={error} />;
  return data?.contracts.map(({ contract, outcome, promises }) => (
    <Card
      key={contract?.id ?? ""}
      title={contract ? "Contract" : "Promises"}
      note={contract && [contract.name, contract.version, contract.status].filter(Boolean).join(" · ")}
      actions={<Badge tone={TONES[outcome]}>{outcome}</Badge>}
    >
      <List
        items={promises.toSorted((a, b) => WORST_FIRST.indexOf(a.outcome) - WORST_FIRST.indexOf(b.outcome))}
        most={4}
      >
        {(promise) => (
          <>
            <span className="grow">
              {promise.column && <span className="name">{promise.column}: </span>}
              {promise.column ? promise.promised : capital(promise.promised)}
              <span className="reason">{capital(promise.observed)}</span>
            </span>
            <Badge tone={TONES[promise.outcome]}>{promise.outcome}</Badge>
          </>
        )}
      </List>
    </Card>
  ));
}
