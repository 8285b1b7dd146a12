import type { ReactNode } from "react";
import { adjust, useRoute } from "../shell/router.js";

const FIRST_PAGE = 50;
const GROWTH = 4;

/** How many items the address asks for. */
export function useLimit(): number {
  return Number(useRoute().parameters.limit) || FIRST_PAGE;
}

/** A list of links, of which the server has sent a part. */
export function Paged({
  shown,
  total,
  children,
}: {
  shown: number;
  total: number;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="card list">
      {children}
      {total > shown && (
        <button type="button" className="more" onClick={() => adjust({ limit: String(shown * GROWTH) })}>
          Show more of {total.toLocaleString("en-US")}
        </button>
      )}
    </div>
  );
}
