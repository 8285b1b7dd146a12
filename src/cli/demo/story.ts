import type { Demo } from "../../app/demo.js";
import { dim, type Line, styled } from "../../report/terminal.js";

/** One question put to the example, through the same operations as a user's. */
export interface Story {
  /** `knockon demo <name>` tells it whole. */
  readonly name: string;
  readonly title: string;
  tell(demo: Demo): Promise<Telling>;
}

export interface Telling {
  /** What `--json` prints. */
  readonly result: object;
  /** The answer in a sentence, worked out from the result. */
  readonly outcome: string;
  readonly lines: readonly Line[];
}

export function typed(command: string): Line[] {
  return [[], [dim("$ "), styled("bold", `knockon ${command}`)]];
}
