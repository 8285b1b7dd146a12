import { observationsOf } from "../bi/documents.js";
import type { SourceSettings } from "../config/types.js";
import { fingerprintOf } from "../files/file.js";
import { type JsonObject, objectOf, objectsOf } from "../files/json.js";
import { type Address, type LiveFindings, unreachable } from "../live/address.js";
import type { Reply } from "./instance.js";
import { readMetabase } from "./read.js";

const REQUEST_MS = 120_000;
const AT_ONCE = 4;
const FIX =
  "An http(s) address is read as a Metabase: check it, and give an API key in METABASE_API_KEY or through `api_key_env`.";

export async function readMetabaseApi(
  { url, secret }: Address,
  settings: SourceSettings,
): Promise<LiveFindings> {
  const base = url.origin + url.pathname.replace(/(?:\/api)?\/*$/, "");
  const key = secret ?? process.env.METABASE_API_KEY;

  async function get(route: string): Promise<JsonObject[]> {
    try {
      // A redirect would carry the key to another host.
      const response = await fetch(`${base}/api/${route}`, {
        headers: key ? { "x-api-key": key } : {},
        redirect: "manual",
        signal: AbortSignal.timeout(REQUEST_MS),
      });
      const text = await response.text();
      if (!response.ok) throw new Error(`it answered ${response.status}`);
      if (!/^\s*[[{]/.test(text)) throw new Error("its answer is not JSON");
      const reply: unknown = JSON.parse(text);
      return objectsOf(objectOf(reply).data ?? reply);
    } catch (error) {
      throw unreachable(
        `${base}/api/${route}`,
        error instanceof SyntaxError ? "its answer is cut off" : error,
        key,
        FIX,
      );
    }
  }

  const replies: Reply[] = [];
  const add = (found: readonly JsonObject[], page: string): void => {
    for (const data of found)
      replies.push({ data, at: { file: `${base}/${page}/${data.id}`, line: 1, column: 1 } });
  };
  async function addEach(list: string, suffix = ""): Promise<void> {
    const ids = (await get(list)).map(({ id }) => Number(id)).filter((id) => id >= 0);
    for (let start = 0; start < ids.length; start += AT_ONCE) {
      const found = await Promise.all(
        ids.slice(start, start + AT_ONCE).map((id) => get(`${list}/${id}${suffix}`)),
      );
      add(found.flat(), list);
    }
  }
  await addEach("database", "/metadata?include_hidden=true");
  add(await get("card"), "question");
  add(await get("native-query-snippet"), "snippet");
  await addEach("dashboard");

  const observations = observationsOf(readMetabase(`metabase://${url.host}`, replies, settings), settings);
  const document = {
    path: base,
    format: "metabase",
    fingerprint: fingerprintOf(observations),
    read: async () => observations,
  };
  return { documents: [document], notices: [] };
}
