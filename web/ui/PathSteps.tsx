import type { ReactNode } from "react";
import type { Edge } from "../../src/model/lineage.js";
import { edgeKind, endText, omittedText } from "../../src/report/words.js";
import { briefAmong } from "./names.js";

export function PathSteps({ path }: { path: readonly Edge[] }): ReactNode {
  const [first] = path;
  const brief = briefAmong(path.flatMap(({ from, to }) => [from, to]));
  return (
    first && (
      <ol className="steps">
        <li>{endText(brief(first.from))}</li>
        {path.map((edge) => (
          <li key={endText(edge.to)}>
            {edge.omittedBefore && <span className="muted">{omittedText(edge.omittedBefore)}, then </span>}
            {endText(brief(edge.to))} <span className="muted">{edgeKind(edge)}</span>
          </li>
        ))}
      </ol>
    )
  );
}
