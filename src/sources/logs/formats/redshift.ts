import { ensure } from "../../../model/knowledge/collections.js";
import { detached } from "../../../sql/logged/shapes.js";
import { firstOf, type LogEntry, type LogFormat, type Stamp } from "../entry.js";
import { COLUMNS } from "./columns.js";
import { entryReader } from "./history.js";

const LONGEST_TEXT = 4000;
/** The padding of a full text is trimmed on export, and with it any blanks of its own. */
const NEARLY = 20;

interface Pieces {
  readonly texts: string[];
  /** How long each but the last was before it was trimmed. */
  readonly width: number;
  entry: LogEntry;
  stamp: Stamp;
}

/** Redshift writes a line break as `\n`. Left so, a comment would run to the end of the query. */
function withLineBreaks(text: string): string {
  return text.includes("\n")
    ? text
    : text.replace(/\\\\|\\[nrt]/g, (found) => ({ "\\n": "\n", "\\\\": "\\" })[found] ?? " ");
}

function isFull(text: string, width: number): boolean {
  return text.length <= width && Buffer.byteLength(text) > width - NEARLY;
}

function joined({ texts, width }: Pieces): Pick<LogEntry, "text" | "cutOff"> {
  const missing = texts.findIndex((_, sequence) => !(sequence in texts));
  const known = missing < 0 ? texts : texts.slice(0, missing);
  // Where an export trimmed a piece, a blank must have ended it.
  const text = known.map((piece) => (Buffer.byteLength(piece) < width ? `${piece} ` : piece)).join("");
  return { text: withLineBreaks(text), cutOff: missing >= 0 };
}

/** The history and the pieces of long texts, in files of their own or joined in one. */
export const redshiftHistory: LogFormat = {
  dialect: "redshift",
  times: COLUMNS.time.split(" "),
  reader(sink) {
    const pieces = new Map<string, Pieces>();
    const long = new Map<string, { entry: LogEntry; stamp: Stamp }>();
    const told = new Set<string>();
    return {
      open(columns) {
        const isOld = !columns.has("query_id");
        const inPieces = columns.has("sequence");
        const textColumn = firstOf(columns, inPieces ? "text query_text" : "query_text querytxt");
        const read = entryReader(columns, textColumn);
        return (row, stamp) => {
          const own = read(row);
          const id = isOld ? (row.text("query") ?? `${own.session} ${stamp.at}`) : own.id;
          const outcome = row.text("aborted") === "1" ? "failed" : own.outcome;
          const entry = { ...own, id, outcome, sequence: Number(id) || undefined, text: undefined };
          const text = own.text ?? "";
          if (id !== undefined && inPieces) {
            const width = isOld ? 200 : LONGEST_TEXT;
            const query = ensure(pieces, id, () => ({
              texts: [],
              width,
              entry: structuredClone(entry),
              stamp,
            }));
            const sequence = Number(row.text("sequence"));
            if (!Number.isInteger(sequence) || sequence < 0 || sequence > 100_000)
              return sink.refuse("Its sequence is not a number from 0.", stamp);
            query.texts[sequence] = detached(String(row.cell(textColumn) ?? ""));
            if (sequence === 0) query.stamp = stamp;
          } else if (id !== undefined && isFull(text, LONGEST_TEXT)) {
            long.set(id, { entry: structuredClone({ ...entry, text }), stamp });
          } else {
            if (id !== undefined) told.add(detached(id));
            sink.add({ ...entry, text: withLineBreaks(text) }, stamp);
          }
        };
      },
      finish() {
        for (const [id, { entry, stamp }] of long) {
          const whole = pieces.get(id);
          const start = { text: withLineBreaks(entry.text ?? ""), cutOff: !entry.text?.endsWith(";") };
          sink.add({ ...entry, ...(whole ? joined(whole) : start) }, stamp);
        }
        for (const [id, query] of pieces) {
          if (!long.has(id) && !told.has(id)) sink.add({ ...query.entry, ...joined(query) }, query.stamp);
        }
      },
    };
  },
};
