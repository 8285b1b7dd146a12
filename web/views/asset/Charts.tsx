import type { ReactNode } from "react";
import type { Series } from "../../../src/analysis/explore/types.js";
import { groupBy } from "../../../src/model/knowledge/collections.js";
import { count, timeText } from "../../../src/report/words.js";
import { useAnswer } from "../../api/queries.js";
import { Card } from "../../ui/layout.js";
import type { About } from "./AssetFrame.js";

const [WIDTH, HEIGHT] = [300, 56];
const MOST_BARS = 60;
const FEWEST_SLOTS = 6;

interface Bar {
  readonly at: string;
  readonly value: number;
  readonly words: string;
  readonly bad?: boolean;
}

export function Charts({ about, column }: { about: About; column: string | null }): ReactNode {
  const { data } = useAnswer("series", about);
  const charts = data && { Volume: volumeOf(data), Tests: qualityOf(data), ...nullsOf(data, column) };
  return Object.entries(charts ?? {}).map(
    ([title, bars]) =>
      bars.length > 0 && (
        <Card key={title} title={title} note={`latest: ${bars.at(-1)?.words}`}>
          <Bars title={title} bars={bars.slice(-MOST_BARS)} />
        </Card>
      ),
  );
}

function volumeOf({ versions }: Series): Bar[] {
  return versions.flatMap(({ at, rows }) =>
    rows === undefined ? [] : { at, value: rows, words: count(rows, "row") },
  );
}

function qualityOf({ quality }: Series): Bar[] {
  const ran = quality.filter(({ status }) => status !== "skip");
  return [...groupBy(ran, ({ runId, at }) => runId ?? at).values()].map((results) => {
    const passed = results.filter(({ status }) => status === "pass").length;
    const words = `${passed} of ${count(results.length, "test")} passed`;
    return { at: results[0]?.at ?? "", value: passed / results.length, words, bad: passed < results.length };
  });
}

/** Of this column or, with none, of the one whose share of nulls has moved most. */
function nullsOf({ versions }: Series, column: string | null): Record<string, Bar[]> {
  const measured = versions.flatMap(({ at, nulls = {} }) =>
    Object.entries(nulls).map(([name, value]) => ({
      name,
      at,
      value,
      words: `${Math.round(value * 100)}% null`,
    })),
  );
  const spread = (bars: readonly Bar[]): number =>
    Math.max(...bars.map(({ value }) => value)) - Math.min(...bars.map(({ value }) => value));
  const charts = [...groupBy(measured, ({ name }) => name)]
    .filter(([name, bars]) => (column === null ? spread(bars) > 0 : name === column))
    .sort(([, a], [, b]) => spread(b) - spread(a));
  return Object.fromEntries(charts.slice(0, 1).map(([name, bars]) => [`Nulls in ${name}`, bars]));
}

function Bars({ title, bars }: { title: string; bars: readonly Bar[] }): ReactNode {
  const step = WIDTH / Math.max(bars.length, FEWEST_SLOTS);
  const highest = Math.max(...bars.map(({ value }) => value)) || 1;
  const [first, last] = [bars[0], bars.at(-1)];
  return (
    <div className="card-body">
      <svg
        className="bars"
        viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
        role="img"
        aria-label={`${title}: from ${first?.words} to ${last?.words}`}
      >
        {bars.map(({ at, value, words, bad }, index) => {
          const height = Math.max(2, (value / highest) * HEIGHT);
          const x = WIDTH - (bars.length - index) * step;
          return (
            <rect
              key={x}
              x={x}
              y={HEIGHT - height}
              width={step * 0.72}
              height={height}
              rx="1.5"
              className={bad ? "bad" : undefined}
            >
              <title>{`${timeText(at)}: ${words}`}</title>
            </rect>
          );
        })}
      </svg>
      <p className="row muted small">
        <span className="grow">{bars.length >= FEWEST_SLOTS && first?.at.slice(0, 10)}</span>
        {last?.at.slice(0, 10)}
      </p>
    </div>
  );
}
