import { EyeOff } from "lucide-react";
import type { ReactNode } from "react";
import type { Gap } from "../../src/model/lineage.js";
import { count } from "../../src/report/words.js";
import { List } from "./layout.js";
import { PlaceText, Prose } from "./text.js";

const MOST_OPEN = 1;

export function GapList({ gaps }: { gaps: readonly Gap[] }): ReactNode {
  return (
    <List items={gaps} most={5}>
      {({ message, fix, at }) => (
        <div className="grow">
          <p>
            <Prose text={message} /> <PlaceText at={at} />
          </p>
          {fix && (
            <p className="muted small">
              <Prose text={fix} />
            </p>
          )}
        </div>
      )}
    </List>
  );
}

export function BlindSpots({ gaps, folded }: { gaps: readonly Gap[]; folded?: boolean }): ReactNode {
  if (gaps.length === 0) return null;
  return (
    <details className="blind-spots" open={!folded && gaps.length <= MOST_OPEN}>
      <summary>
        <EyeOff />
        <span className="grow">
          <span className="strong">{count(gaps.length, "blind spot")}</span>: this answer may be incomplete
        </span>
      </summary>
      <GapList gaps={gaps} />
    </details>
  );
}
