import type { Node, NodeProps } from "@xyflow/react";
import { ChevronDown, ChevronUp, EyeOff, Layers, Repeat } from "lucide-react";
import { createContext, type ReactNode, useContext } from "react";
import { count } from "../../src/report/words.js";
import { Badge, KindIcon, LookBadge, TierBadge } from "../ui/badges.js";
import { nameOf } from "../ui/text.js";
import type { Column, Opening } from "./boxes.js";
import type { Table } from "./diagram.js";
import { fitted, type PlacedBox } from "./layout.js";

export interface BoxActions {
  readonly inspect: (box: PlacedBox) => void;
  readonly open: (box: PlacedBox, how: Opening | undefined) => void;
  readonly chooseColumn?: (table: Table, column: Column) => void;
}

export const Actions = createContext<BoxActions>({ inspect() {}, open() {} });

export type BoxNodeType = Node<{ box: PlacedBox }, "box">;

export function BoxNode({ data: { box } }: NodeProps<BoxNodeType>): ReactNode {
  const { inspect } = useContext(Actions);
  const { table, fold, title, width } = box;
  const tone = table?.badge && `marked ${table.badge.tone}`;
  const classes = [
    "box",
    box.dim && "dim",
    box.root && "root",
    fold && "fold",
    !fold && !table && "job",
    tone,
  ];
  return (
    <div className={classes.filter(Boolean).join(" ")}>
      {table && <TableParts box={box} table={table} />}
      {fold && (
        <button type="button" className="title" onClick={() => inspect(box)}>
          <Layers className="kind" />
          <span className="clipped">{title}</span>
        </button>
      )}
      {!table && !fold && (
        <span className="title" title={title}>
          <KindIcon kind="job" />
          <span className="clipped">{fitted(title, width + 40)}</span>
        </span>
      )}
    </div>
  );
}

function TableParts({ box, table }: { box: PlacedBox; table: Table }): ReactNode {
  const { inspect, open, chooseColumn } = useContext(Actions);
  const name = nameOf(table.named);
  return (
    <>
      <button type="button" className="heading" title={name} onClick={() => inspect(box)}>
        <span className="title">
          <KindIcon kind={table.kind} />
          <span className="clipped">{fitted(box.title, box.width)}</span>
        </span>
        <span className="subtitle">
          {table.badge ? <LookBadge {...table.badge} /> : <span className="clipped">{box.subtitle}</span>}
          {box.loops && <Repeat role="img" aria-label="Also made from its own rows" />}
          {table.suspect && !table.badge && <Badge tone="warn">suspect</Badge>}
          <TierBadge tier={table.tier} />
        </span>
      </button>
      {table.columns.length > 0 && (
        <button
          type="button"
          className="opener"
          aria-expanded={box.open}
          aria-label={`Columns of ${name}`}
          title={box.open ? "Hide columns" : "Show columns"}
          onClick={() => open(box, box.open ? undefined : "some")}
        >
          {box.open ? <ChevronUp /> : <ChevronDown />}
        </button>
      )}
      {box.rows.map(({ column, label, lit, chosen }) => {
        const isNamed = column !== null && column !== "*";
        const className = ["column clipped", lit && "lit", chosen && "chosen", !isNamed && "unnamed"]
          .filter(Boolean)
          .join(" ");
        return isNamed && chooseColumn ? (
          <button
            key={JSON.stringify(column)}
            type="button"
            className={className}
            title={label}
            aria-label={nameOf({ ...table.named, column })}
            aria-pressed={chosen}
            onClick={() => chooseColumn(table, column)}
          >
            {label}
          </button>
        ) : (
          <span key={JSON.stringify(column)} className={className} title={label}>
            {label}
          </span>
        );
      })}
      {box.overflow > 0 && (
        <button type="button" className="column overflow" onClick={() => open(box, "all")}>
          {count(box.overflow, "more column")}
        </button>
      )}
      {table.gaps.length > 0 && (
        <button type="button" className="column gap" onClick={() => inspect(box)}>
          <EyeOff />
          {count(table.gaps.length, "blind spot")}
        </button>
      )}
    </>
  );
}
