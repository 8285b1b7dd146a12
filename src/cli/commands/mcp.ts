import { analyseText } from "../../app/script.js";
import { serveMcp } from "../../mcp/server.js";
import { type Globals, withKnockon } from "../connect.js";
import { warn } from "../output.js";
import { runCheck } from "./gate.js";

export async function mcp(_: string[], __: object, globals: Globals): Promise<void> {
  serveMcp(
    {
      ask: (use) => withKnockon(globals, use),
      check: ({ path, ...options }) => runCheck(path === undefined ? [] : [path], options, globals),
      sql: analyseText,
    },
    (error) => warn(`knockon: ${error.message}`),
  );
}
