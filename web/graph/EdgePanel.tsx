import { type ReactNode, useState } from "react";
import type { JobCode, WitnessedEdge } from "../../src/analysis/explore/types.js";
import { assetText } from "../../src/model/app-links.js";
import { uniqueBy } from "../../src/model/knowledge/collections.js";
import type { Edge, EdgeSubtype } from "../../src/model/lineage.js";
import type { Origin } from "../../src/model/observation.js";
import { edgeKind } from "../../src/report/words.js";
import { useAnswer } from "../api/queries.js";
import { useRoute } from "../shell/router.js";
import { Choice } from "../ui/controls.js";
import { Facts } from "../ui/layout.js";
import { briefAmong } from "../ui/names.js";
import { ReviewButtons } from "../ui/Review.js";
import { Sql } from "../ui/Sql.js";
import { spanOf } from "../ui/sql-span.js";
import { Loaded } from "../ui/states.js";
import { capital, nameOf, PlaceText, Time } from "../ui/text.js";
import { columnLabel } from "./boxes.js";
import { edgeKey, isExact, type Table } from "./diagram.js";
import { Panel } from "./panels.js";

/** Where an edge's evidence and SQL are found: in the store, in the script at hand, or only in the edge itself. */
export type CodeSource = "store" | "none" | { readonly text: string };

const MEANINGS: Record<EdgeSubtype, string> = {
  IDENTITY: "The value is copied as it is.",
  TRANSFORMATION: "The value is computed from it.",
  AGGREGATION: "The value sums up many of its rows.",
  JOIN: "It decides which rows are joined.",
  FILTER: "It decides which rows are kept.",
  GROUP_BY: "It decides how rows are grouped.",
  SORT: "It decides the order of rows.",
  WINDOW: "It divides or orders a window.",
  CONDITIONAL: "It decides which value is taken.",
  ROWS: "The result depends on which rows there are.",
  OPAQUE: "Only the tables are known to be tied, not their columns.",
};

const ORIGINS: Record<Origin, string> = {
  code: "scanned code",
  log: "a query log",
  run: "run events",
  declared: "a declaration",
};

interface Props {
  readonly from: Table;
  readonly to: Table;
  /** None, for a line between whole tables. */
  readonly edges: readonly Edge[];
  readonly code: CodeSource;
  readonly onClose: () => void;
}

export function EdgePanel({ from, to, edges, code, onClose }: Props): ReactNode {
  const { asOf } = useRoute().parameters;
  const about = { asset: assetText(to.named), environment: to.named.environment, asOf };
  const owners = [...(to.owners ?? []), ...(from.owners ?? [])];
  const stored = useAnswer("edges", code === "store" ? { ...about, from: assetText(from.named) } : undefined);
  return (
    <Panel
      title={[from.named, to.named]
        .map(briefAmong([from.named, to.named]))
        .map(nameOf)
        .join(" → ")}
      onClose={onClose}
    >
      {code === "store" ? (
        <Loaded answer={stored}>
          {(all) => <Edges edges={witnessed(edges, all)} about={about} code={code} owners={owners} />}
        </Loaded>
      ) : (
        <Edges edges={edges} about={about} code={code} owners={owners} />
      )}
    </Panel>
  );
}

/** A step of a path may be a column that passes through a star, or a mere read, which no stored edge equals. */
function witnessed(edges: readonly Edge[], stored: readonly WitnessedEdge[]): (Edge | WitnessedEdge)[] {
  if (edges.length === 0)
    return stored.toSorted((a, b) => Number(b.type === "DIRECT") - Number(a.type === "DIRECT"));
  return edges.flatMap((edge) => {
    const equal = stored.filter((other) => edgeKey(other) === edgeKey(edge));
    const byJob = uniqueBy(stored, ({ job }) => job.name);
    if (equal.length > 0 || byJob.length !== 1) return equal.length > 0 ? equal : [edge];
    return byJob.map(({ job, origins, firstSeen, lastSeen, confirmed }) => ({
      ...edge,
      job,
      origins,
      firstSeen,
      lastSeen,
      confirmed,
    }));
  });
}

interface EdgesProps {
  /** Of either end. */
  readonly owners: readonly string[];
  readonly edges: readonly (Edge | WitnessedEdge)[];
  readonly about: { readonly asset: string; readonly environment?: string; readonly asOf?: string };
  readonly code: CodeSource;
}

function Edges({ edges, about, code, owners }: EdgesProps): ReactNode {
  const [index, setIndex] = useState(0);
  const edge = edges[Math.min(index, edges.length - 1)];
  const evidence = edge && "job" in edge ? edge : undefined;
  const jobs = useAnswer("code", evidence && { ...about, line: evidence.at?.line }, { keep: true });
  if (!edge) return <p className="muted">No edge between these two is known at this time.</p>;
  const words = (each: Edge): string => `${columnLabel(each.from.column)} → ${columnLabel(each.to.column)}`;
  const script: Omit<JobCode, "job" | "cut"> | undefined =
    typeof code === "object"
      ? { ...code, firstLine: 1 }
      : jobs.data?.find(({ job }) => job.name === evidence?.job.name);
  const span = script && spanOf(script, edge);
  return (
    <>
      {edges.length > 1 ? (
        <Choice
          label={`One of ${edges.length} edges`}
          value={String(index)}
          options={edges.map((each, at) => [
            String(at),
            `${at + 1} of ${edges.length}: ${words(each)} (${edgeKind(each)})`,
          ])}
          onChange={(value) => setIndex(Number(value))}
        />
      ) : (
        <p className="strong">{words(edge)}</p>
      )}
      <Facts
        facts={{
          Kind: `${capital(edge.type.toLowerCase())}, ${edgeKind(edge)}. ${MEANINGS[edge.subtype]}`,
          Certainty: isExact(edge) ? "Exact" : "Possible",
          Origin: evidence && capital(evidence.origins.map((origin) => ORIGINS[origin]).join(" and ")),
          "Last seen": evidence && (
            <span>
              <Time at={evidence.lastSeen} />,{" "}
              {evidence.confirmed ? "and a run confirmed it" : "and no run has confirmed it"}
            </span>
          ),
          Job: evidence?.job.name !== edge.at?.file && evidence?.job.name,
          Place: edge.at && <PlaceText at={edge.at} />,
        }}
      />
      {evidence && !isExact(edge) && (
        <ReviewButtons from={edge.from} to={{ ...edge.to, environment: about.environment }} owners={owners} />
      )}
      {!span && edge.expression && (
        <Sql label="The expression" text={edge.expression} firstLine={edge.at?.line} />
      )}
      {script && <Sql label="The job's SQL" text={script.text} firstLine={script.firstLine} span={span} />}
      {script?.writtenAs && (
        <p className="muted small">This is the compiled SQL, with its own line numbers.</p>
      )}
    </>
  );
}
