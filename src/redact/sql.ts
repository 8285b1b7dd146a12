import type { DialectName } from "../model/platform.js";
import { findSecrets } from "./text.js";

/** SQL, or a fragment of it, with a `*` for each character of its secrets. */
export function redactSql(text: string, _dialect: DialectName = "ansi"): string {
  let kept = "";
  for (const { start, end } of findSecrets(text))
    kept += text.slice(kept.length, start) + text.slice(start, end).replace(/[^\r\n]/g, "*");
  return kept + text.slice(kept.length);
}
