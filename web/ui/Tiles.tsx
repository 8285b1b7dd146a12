import type { ReactNode } from "react";
import type { Look } from "./badges.js";
import { capital } from "./text.js";

interface Props<Key extends string> {
  readonly looks: Readonly<Record<Key, Look>>;
  readonly amounts: Readonly<Record<NoInfer<Key>, number>>;
  readonly chosen?: string;
  /** The amounts count only what is chosen. */
  readonly partial?: boolean;
  readonly onChoose?: (key: Key) => void;
}

/** An answer's counts, each of which can narrow it. */
export function Tiles<Key extends string>({
  looks,
  amounts,
  chosen,
  partial,
  onChoose,
}: Props<Key>): ReactNode {
  const Tile = onChoose ? "button" : "div";
  return (
    <div className="tiles">
      {(Object.keys(looks) as Key[]).map((key) => {
        const { word, tone, icon: Icon, meaning } = looks[key];
        const asButton = onChoose && { "aria-pressed": chosen === key, onClick: () => onChoose(key) };
        return (
          <Tile
            key={key}
            className={`tile ${amounts[key] > 0 ? tone : "plain"}`}
            title={meaning}
            {...asButton}
          >
            <strong>
              {partial && chosen && chosen !== key ? "–" : amounts[key].toLocaleString("en-US")}
            </strong>
            <span>
              <Icon /> {capital(word)}
            </span>
          </Tile>
        );
      })}
    </div>
  );
}
