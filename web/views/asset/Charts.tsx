import type { ReactNode } from "react";
import type { Series } from "../../../src/analysis/explore/types.js";
import { groupBy } from "../../../src/model/knowledge/collections.js";
import { count, timeText } from "../../../src/report/words.js";
import { useAnswer } from "../../api/queries.js";
import { Card } from "../../ui/layout.js";
import type { About } from "./AssetFrame.js";

const [WIDTH, HEIGHT] = [300, 56];
const MOST_BARS = 60;
const FEWEST_SLOTS = 14;

interface Bar {
  readonly at: string;
  readonly value: number;
  readonly words: string;
  readonly bad?: boolean;
}

export function Charts({ about }: { about: About }): ReactNode {
  const { data } = useAnswer("series", about);
  const charts = data && { Volume: volumeOf(data), Quality: qualityOf(data) };
  return Object.entries(charts ?? {}).map(
    ([title, bars]) =>
      bars.length > 0 && (
        <Card key={title} title={title} note={`${bars.at(-1)?.words}, at last count`}>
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
