import { looksLikeEvent, redactEvent } from "./event.js";
import { redactJsonError } from "./messages.js";
import { redactName } from "./names.js";
import { redactText } from "./text.js";

const JSON_TOKEN = /(\s+|[{}[\],:]|true|false|null)|("(?:[^"\\\n]|\\.)*")(\s*:)?|-?\d[\d.eE+-]*/y;
/** The values that tell whose event it was. */
const TELLING_KEY = /^"(?:eventType|eventTime|producer|runId|namespace)"$/;
const PLAIN_KEY = /^"[\w.-]{1,64}"$/;
const LONGEST_OUTLINE = 16_000;

/** What may be kept of an event that was refused, given as text, and of the reason. */
export function redactRefusal(reason: string, text: string): { reason: string; text: string } {
  const safeReason = redactText(redactJsonError(reason));
  const withoutValue = safeReason.replace(/".*?(?=\. It must be)/s, '"…"');
  try {
    const raw: unknown = JSON.parse(text);
    if (looksLikeEvent(raw)) {
      const { event, hasPrompts } = redactEvent(raw);
      return { reason: hasPrompts ? withoutValue : safeReason, text: JSON.stringify(event) };
    }
  } catch {
    // It is cut off, or nested too deeply to walk.
  }
  return { reason: withoutValue, text: outlineJson(text) };
}

/**
 * Text that cannot be read as an event gives no way to tell which of its values are secret. So only its keys and
 * brackets stay, as far as it is JSON, with the few values that tell who sent it.
 */
function outlineJson(text: string): string {
  let outline = "";
  let [key, keyBefore] = ["", ""];
  let at = 0;
  while (outline.length < LONGEST_OUTLINE) {
    JSON_TOKEN.lastIndex = at;
    const [token, punctuation, quoted, colon] = JSON_TOKEN.exec(text.slice(0, at + LONGEST_OUTLINE)) ?? [];
    if (token === undefined) break;
    at += token.length;
    if (quoted && colon) {
      [keyBefore, key] = [key, quoted];
      outline += PLAIN_KEY.test(quoted) ? redactText(token) : '"…":';
    } else if (quoted && (TELLING_KEY.test(key) || (key === '"name"' && keyBefore === '"namespace"'))) {
      outline += /\s/.test(quoted) ? '"…"' : `"${redactName(quoted.slice(1, -1))}"`;
    } else outline += punctuation ?? '"…"';
  }
  return at < text.length ? `${outline}… (${text.length - at} characters withheld)` : outline;
}
