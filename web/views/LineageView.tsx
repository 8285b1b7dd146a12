import { X } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import type { Lineage } from "../../src/analysis/explore/types.js";
import { assetText } from "../../src/model/app-links.js";
import { uniqueBy } from "../../src/model/knowledge/collections.js";
import { count } from "../../src/report/words.js";
import { useAnswer } from "../api/queries.js";
import { Canvas } from "../graph/Canvas.js";
import {
  type Diagram,
  edgeKey,
  isExact,
  lineageDiagram,
  narrowed,
  overlay,
  type Side,
} from "../graph/diagram.js";
import type { Focus } from "../graph/scene.js";
import { adjust, assetLink, go, useRoute } from "../shell/router.js";
import { BlindSpots } from "../ui/BlindSpots.js";
import { ParameterChoice, TimeInput, Toggle } from "../ui/controls.js";
import { Loaded, Loading, Refusal } from "../ui/states.js";
import { nameOf } from "../ui/text.js";
import { AssetFrame, ColumnChoice, type Subject } from "./asset/AssetFrame.js";

const SIDES = [
  ["", "Both ways"],
  ["upstream", "Upstream"],
  ["downstream", "Downstream"],
] as const;
const DEPTHS = [
  ["", "Any distance"],
  ["1", "1 step"],
  ["2", "2 steps"],
  ["3", "3 steps"],
  ["5", "5 steps"],
] as const;

export function LineageView(): ReactNode {
  return <AssetFrame View={Explorer} />;
}

/** Past this many edges, a column's joins and filters bury the path of its values, and wait to be asked for. */
const MOST_EDGES_UNASKED = 40;

function Explorer({ about, detail }: Subject): ReactNode {
  const { trace, depth, indirect, possible, jobs } = useRoute().parameters;
  const question = { ...about, depth: Number(depth) || undefined };
  const base = useAnswer("lineage", question, { keep: true });
  const aboutPath = trace ? { ...about, asset: trace } : question;
  const hasPath = trace !== undefined || Boolean(base.data?.asset.column);
  const whole = useAnswer("lineage", hasPath ? aboutPath : undefined, { keep: true });
  const edges = whole.data?.links.flatMap((each) => each.edges ?? []).length ?? 0;
  const isDirectOnly = indirect === "off" || (indirect !== "on" && edges > MOST_EDGES_UNASKED);
  const values = useAnswer("lineage", hasPath && isDirectOnly ? { ...aboutPath, direct: true } : undefined, {
    keep: true,
  });
  const path = isDirectOnly ? values : whole;
  return (
    <>
      <div className="toolbar">
        <ColumnChoice detail={detail.data} whole="All columns" />
        <ParameterChoice name="side" label="Direction" options={SIDES} />
        <ParameterChoice name="depth" label="Distance" options={DEPTHS} />
        <Toggle
          label="Indirect"
          on={!isDirectOnly}
          onChange={(on) => adjust({ indirect: on ? "on" : "off" })}
        />
        <Toggle
          label="Possible"
          on={possible !== "off"}
          onChange={(on) => adjust({ possible: on ? null : "off" })}
        />
        <Toggle label="Jobs" on={jobs === "on"} onChange={(on) => adjust({ jobs: on ? "on" : null })} />
        <span className="grow" />
        <TimeInput name="asOf" label="As of" />
      </div>
      {base.data && <Refusal error={path.error} />}
      <Loaded answer={base}>
        {(lineage) =>
          lineage.asset.column !== null && !path.data ? (
            <Loading />
          ) : (
            <Drawn key={assetText(lineage.asset)} base={lineage} path={path.data} whole={whole.data} />
          )
        }
      </Loaded>
    </>
  );
}

interface DrawnProps {
  readonly base: Lineage;
  /** Of the chosen column: what is lit, and all that there is with joins and filters. */
  readonly path: Lineage | undefined;
  readonly whole: Lineage | undefined;
}

function Drawn({ base, path, whole }: DrawnProps): ReactNode {
  const { side, indirect, possible, jobs, trace } = useRoute().parameters;
  const { diagram, focus, filtered } = useMemo(() => {
    const sides = (["upstream", "downstream"] as Side[]).filter(
      (each) => side !== (each === "upstream" ? "downstream" : "upstream"),
    );
    const filter = (all: Diagram): Diagram =>
      narrowed(
        {
          ...all,
          ties: all.ties.map((tie) =>
            possible === "off" ? { ...tie, edges: tie.edges.filter(isExact) } : tie,
          ),
        },
        sides,
        ({ direct, exact }) => (exact ? direct || indirect !== "off" : possible !== "off"),
      );
    const lit = path && lineageDiagram(path, { counted: false });
    const own = base.asset.column !== null && lit ? lit : lineageDiagram(base);
    const shown = lit && lit !== own ? overlay(filter(lit), filter(own)) : filter(own);
    const focused: Focus = {
      jobs: jobs === "on",
      lit: lit && new Set(lit.ties.flatMap(({ edges }) => edges.map(edgeKey))),
      chosen: lit?.roots.map((table) => ({ table, column: path?.asset.column ?? null })),
    };
    return { diagram: shown, focus: focused, filtered: own.tables.length - filter(own).tables.length };
  }, [base, path, side, indirect, possible, jobs]);

  const gaps = uniqueBy(
    [base, whole ?? base].flatMap((each) => [
      ...each.gaps,
      ...each.datasets.flatMap((dataset) => dataset.gaps),
    ]),
    (gap) => JSON.stringify(gap),
  );
  return (
    <Canvas
      diagram={diagram}
      focus={focus}
      name={`lineage-${nameOf((path ?? base).asset)}`}
      rootsOpen={base.asset.column === null}
      code="store"
      onColumn={({ named }, column) => {
        const asset = assetText({ ...named, column });
        // With no table in the middle, the chosen column takes its place.
        if (base.asset.column !== null) go(assetLink("lineage", { ...named, column }));
        else adjust({ trace: asset === trace ? null : asset, inspect: null });
      }}
    >
      {path ? (
        <p className="hint" role="status">
          <span>
            <span className="strong">{path.asset.column}</span>{" "}
            {path === whole ? "is tied to" : "shares its values with"}{" "}
            {count(path.datasets.length - 1, "other dataset")}
            {path.cut && ", and more that are not drawn"}.
          </span>
          {whole && path !== whole && (
            <button type="button" className="link" onClick={() => adjust({ indirect: "on" })}>
              Add joins and filters ({count(whole.datasets.length - 1, "dataset")})
            </button>
          )}
          <a href={assetLink("impact", { ...path.asset, environment: path.datasets[0]?.environment })}>
            See its impact
          </a>
          {trace && (
            <button
              type="button"
              className="button quiet small"
              aria-label="Clear the path"
              onClick={() => adjust({ trace: null })}
            >
              <X />
            </button>
          )}
        </p>
      ) : (
        <p className="hint muted">
          {base.links.length > 0
            ? "Choose a column to light its path, or a line to see its SQL."
            : "Nothing is known to feed or read this dataset."}
        </p>
      )}
      {filtered > 0 && <p className="hint">Filters hide {count(filtered, "dataset")}.</p>}
      <BlindSpots gaps={gaps} folded />
    </Canvas>
  );
}
