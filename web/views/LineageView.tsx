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
import { adjust, assetLink, useRoute } from "../shell/router.js";
import { BlindSpots } from "../ui/BlindSpots.js";
import { ParameterChoice, TimeInput, Toggle } from "../ui/controls.js";
import { Loaded, Refusal } from "../ui/states.js";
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

function Explorer({ about, detail }: Subject): ReactNode {
  const { trace, depth, indirect, possible, jobs } = useRoute().parameters;
  const question = { ...about, depth: Number(depth) || undefined, direct: indirect === "off" || undefined };
  const base = useAnswer("lineage", question, { keep: true });
  const traced = useAnswer("lineage", trace ? { ...question, asset: trace, depth: undefined } : undefined, {
    keep: true,
  });
  const offWhen = (name: string) => (on: boolean) => adjust({ [name]: on ? null : "off" });
  return (
    <>
      <div className="toolbar">
        <ColumnChoice detail={detail.data} whole="All columns" />
        <ParameterChoice name="side" label="Direction" options={SIDES} />
        <ParameterChoice name="depth" label="Distance" options={DEPTHS} />
        <Toggle label="Indirect" on={indirect !== "off"} onChange={offWhen("indirect")} />
        <Toggle label="Possible" on={possible !== "off"} onChange={offWhen("possible")} />
        <Toggle label="Jobs" on={jobs === "on"} onChange={(on) => adjust({ jobs: on ? "on" : null })} />
        <span className="grow" />
        <TimeInput name="asOf" label="As of" />
      </div>
      <Refusal error={traced.error} />
      <Loaded answer={base}>
        {(lineage) => <Drawn key={assetText(lineage.asset)} base={lineage} traced={traced.data} />}
      </Loaded>
    </>
  );
}

function Drawn({ base, traced }: { base: Lineage; traced: Lineage | undefined }): ReactNode {
  const { side, indirect, possible, jobs } = useRoute().parameters;
  const path = traced ?? (base.asset.column === null ? undefined : base);
  const { diagram, focus, filtered } = useMemo(() => {
    const sides = (["upstream", "downstream"] as Side[]).filter(
      (each) => side !== (each === "upstream" ? "downstream" : "upstream"),
    );
    const filter = (whole: Diagram): Diagram =>
      narrowed(
        {
          ...whole,
          ties: whole.ties.map((tie) =>
            possible === "off" ? { ...tie, edges: tie.edges.filter(isExact) } : tie,
          ),
        },
        sides,
        ({ direct, exact }) => (exact ? direct || indirect !== "off" : possible !== "off"),
      );
    const own = lineageDiagram(base, { counted: base.asset.column === null });
    const lit = path && (path === base ? own : lineageDiagram(path, { counted: false }));
    const shown = lit && lit !== own ? overlay(filter(lit), filter(own)) : filter(own);
    const focused: Focus = {
      jobs: jobs === "on",
      lit: lit && new Set(lit.ties.flatMap(({ edges }) => edges.map(edgeKey))),
      chosen: lit?.roots.map((table) => ({ table, column: path?.asset.column ?? null })),
    };
    return { diagram: shown, focus: focused, filtered: own.tables.length - filter(own).tables.length };
  }, [base, path, side, indirect, possible, jobs]);

  const gaps = uniqueBy(
    [base, ...(traced ? [traced] : [])].flatMap((each) => [
      ...each.gaps,
      ...each.datasets.flatMap((dataset) => dataset.gaps),
    ]),
    (gap) => JSON.stringify(gap),
  );
  const isCutUnseen = path?.cut ?? false;
  return (
    <Canvas
      diagram={diagram}
      focus={focus}
      name={`lineage-${nameOf((path ?? base).asset)}`}
      rootsOpen={base.asset.column === null}
      code="store"
      onColumn={({ named }, column) => {
        const trace = assetText({ ...named, column });
        adjust({ trace: path && trace === assetText(path.asset) ? null : trace, inspect: null });
      }}
    >
      {path ? (
        <p className="hint" role="status">
          <span>
            The path of <span className="strong">{nameOf(path.asset)}</span> touches{" "}
            {count(path.datasets.length - 1, "other dataset")}
            {isCutUnseen && ", and more that are not drawn"}.
          </span>
          <a href={assetLink("impact", { ...path.asset, environment: path.datasets[0]?.environment })}>
            See its impact
          </a>
          {traced && (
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
