import { Workflow } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { append, groupBy, unique } from "../../src/model/knowledge/collections.js";
import type { Edge, Ref } from "../../src/model/lineage.js";
import { DIALECT_NAMES } from "../../src/model/platform.js";
import { count } from "../../src/report/words.js";
import type { SqlLineage } from "../../src/sql/types.js";
import { useAnswer } from "../api/queries.js";
import { Canvas } from "../graph/Canvas.js";
import { type Diagram, edgeDiagram, edgeKey, idOf, reach } from "../graph/diagram.js";
import type { Focus } from "../graph/scene.js";
import { adjust, useRoute, useTitle } from "../shell/router.js";
import { BlindSpots } from "../ui/BlindSpots.js";
import { ParameterChoice } from "../ui/controls.js";
import { useSettled } from "../ui/settled.js";
import { withPlainBreaks } from "../ui/sql-span.js";
import { Empty, Loaded } from "../ui/states.js";

const EXAMPLE = `create table mart.revenue as
select
  c.country,
  sum(o.amount - o.discount) as net_revenue,
  count(*) as orders
from raw.orders o
join raw.customers c on c.id = o.customer_id
where o.status = 'paid'
group by c.country
`;
const TYPING_PAUSE_MS = 300;
/** A longer script still works, but its address would be too long to share. */
const LONGEST_IN_ADDRESS = 30_000;
const MOST_UNFOLDED = 40;

export function Scratchpad(): ReactNode {
  useTitle("SQL scratchpad");
  const { text: given, dialect } = useRoute().parameters;
  const [typed, setTyped] = useState(withPlainBreaks(given ?? EXAMPLE));
  const text = useSettled(typed, TYPING_PAUSE_MS);
  useEffect(
    () => adjust({ text: text === EXAMPLE || text.length > LONGEST_IN_ADDRESS ? null : text }),
    [text],
  );
  useEffect(() => {
    if (given !== undefined) setTyped((now) => (now === text ? withPlainBreaks(given) : now));
  }, [given]);
  const answer = useAnswer("sql", text.trim() ? { text, dialect } : undefined, { keep: true });
  const guess = answer.data?.dialectGuessed
    ? `Guess the dialect (${answer.data.dialect})`
    : "Guess the dialect";
  return (
    <div className="frame">
      <div className="beside">
        <div className="side stack">
          <div className="row wrap">
            <h1 className="grow">SQL scratchpad</h1>
            <ParameterChoice
              name="dialect"
              label="Dialect"
              options={[["", guess], ...DIALECT_NAMES.map((name) => [name, name] as const)]}
            />
          </div>
          <p className="muted">Paste SQL to see its lineage. Nothing is stored.</p>
          <textarea
            aria-label="SQL"
            className="editor"
            spellCheck={false}
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
          <BlindSpots gaps={answer.data?.gaps ?? []} />
        </div>
        {text.trim() ? (
          <Loaded answer={answer}>{(lineage) => <Drawn lineage={lineage} text={text} />}</Loaded>
        ) : (
          <Empty icon={Workflow} title="Paste some SQL" />
        )}
      </div>
    </div>
  );
}

function diagramOf({ inputs, outputs, edges, gaps }: SqlLineage): Diagram {
  const columns = new Map<string | null, string[]>();
  for (const { dataset, column } of [...edges.map(({ to }) => to), ...edges.map(({ from }) => from)]) {
    if (column !== null && column !== "*") append(columns, dataset, column);
  }
  const written = unique([...outputs, ...edges.map(({ to }) => to.dataset)]);
  const known = unique([...written, ...inputs]).map((dataset) => ({
    named: { dataset },
    kind: dataset === null ? ("query" as const) : ("table" as const),
    columns: unique(columns.get(dataset) ?? []),
  }));
  const diagram = edgeDiagram(
    written.map((dataset) => ({ dataset })),
    edges,
    known,
    gaps,
  );
  return { ...diagram, roots: diagram.roots.slice(-MOST_UNFOLDED) };
}

/** The edges that lead into a column, and those that lead on from it. */
function pathThrough(edges: readonly Edge[], start: Ref): Set<string> {
  const keyOf = ({ dataset, column }: Ref): string => JSON.stringify([dataset, column]);
  const ways = [
    ["from", "to"],
    ["to", "from"],
  ] as const;
  return new Set(
    ways.flatMap(([near, far]) => {
      const leaving = groupBy(edges, (edge) => keyOf(edge[near]));
      const reached = reach([keyOf(start)], (key) =>
        (leaving.get(key) ?? []).map((edge) => keyOf(edge[far])),
      );
      return [...reached].flatMap((key) => (leaving.get(key) ?? []).map(edgeKey));
    }),
  );
}

function Drawn({ lineage, text }: { lineage: SqlLineage; text: string }): ReactNode {
  const { table, column } = useRoute().parameters;
  const diagram = useMemo(() => diagramOf(lineage), [lineage]);
  const focus = useMemo((): Focus => {
    const pinned = new Set(diagram.tables.slice(0, MOST_UNFOLDED).map(({ id }) => id));
    const chosen = { dataset: table ?? null, column: column ?? null };
    const lit = column === undefined ? undefined : pathThrough(lineage.edges, chosen);
    return lit?.size ? { pinned, lit, chosen: [{ table: idOf(chosen), column: chosen.column }] } : { pinned };
  }, [diagram, lineage, table, column]);
  if (diagram.tables.length === 0) return <Empty icon={Workflow} title="No table was found in this SQL" />;
  return (
    <Canvas
      key={diagram.roots.join()}
      diagram={diagram}
      focus={focus}
      name="lineage"
      rootsOpen
      code={{ text }}
      onColumn={({ named: { dataset } }, chosen) =>
        adjust(
          chosen === column && dataset === (table ?? null)
            ? { table: null, column: null }
            : { table: dataset, column: chosen },
        )
      }
    >
      <p className="hint muted" role="status">
        Reads {count(lineage.inputs.length, "table")}. Choose a column to light its path, or a line to see its
        SQL.
      </p>
    </Canvas>
  );
}
