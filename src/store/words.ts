// An index of the words in mentions, so that a search reads only the families that may match.
// A term is a word and the word after it. Nothing is ever taken out, so the index also serves the past.
import { append, ensure, unique } from "../model/knowledge/collections.js";
import { filingStem, type Mention } from "../model/knowledge/mention.js";
import { bodies, indexKey, type Session } from "./database/database.js";

const LONGEST_PIECE = 24;
/** A piece of more words than this narrows nothing down. */
const MOST_WORDS = 300;
const MOST_ROWS_COUNTED = 100;
const AFTER_ALL = "\u{10ffff}";
const UNSEARCHED = new Set([
  "type",
  "namespace",
  "document",
  "at",
  "meta",
  "dialect",
  "action",
  "usage",
  "feeds",
]);

/** Runs of letters and of digits, in groups that neither a space nor a dot divides. */
function phrasesIn(text: string): string[][] {
  const folded = text.toLowerCase().replaceAll("ς", "σ");
  return folded.split(/[\s.]+/).map((phrase) => phrase.match(/\p{L}+|\p{N}+/gu) ?? []);
}

function cut(word: string): string {
  return word.length <= LONGEST_PIECE
    ? word
    : [...word.slice(0, 2 * LONGEST_PIECE)].slice(0, LONGEST_PIECE).join("");
}

function collectTexts(value: unknown, texts: Set<string>): void {
  if (typeof value === "string") texts.add(value);
  else if (Array.isArray(value)) for (const each of value) collectTexts(each, texts);
  else if (typeof value === "object")
    for (const key in value) if (!UNSEARCHED.has(key)) collectTexts(value[key as keyof typeof value], texts);
}

/** `batch` tells these mentions, which must be new, from all others. */
export async function indexWords(
  session: Session,
  mentions: readonly Mention[],
  batch: string,
): Promise<void> {
  if (mentions.length === 0) return;
  const textsByStem = new Map<string, Set<string>>();
  for (const mention of mentions)
    if (mention.type !== "routine")
      collectTexts(
        mention,
        ensure(textsByStem, filingStem(mention), () => new Set()),
      );
  const stemsByText = new Map<string, string[]>();
  for (const [stem, texts] of textsByStem) for (const text of texts) append(stemsByText, text, stem);
  const keys = new Map<string, string>();
  const postings = new Map<string, Set<string>>();
  for (const [text, stems] of stemsByText) {
    for (const words of phrasesIn(text)) {
      words.forEach((word, index) => {
        const term = `${ensure(keys, word, () => indexKey(word))} ${cut(words[index + 1] ?? "")}`;
        const posted = ensure(postings, term, () => new Set());
        for (const stem of stems) posted.add(stem);
      });
    }
  }
  const rows = await session.all<{ word: string }>(
    "select word from suffixes where suffix in ?",
    [...keys.keys()].map(cut),
  );
  const known = new Set(rows.map(({ word }) => word));
  await session.insert(
    "suffixes",
    [...keys].flatMap(([word, key]) => {
      const letters = known.has(key) ? [] : [...word];
      const suffixes = letters.map((_, start) => letters.slice(start, start + LONGEST_PIECE).join(""));
      return unique(suffixes).map((suffix) => ({ suffix, word: key }));
    }),
  );
  await session.insert(
    "postings",
    [...postings].map(([term, stems]) => ({
      term,
      batch,
      size: stems.size,
      body: JSON.stringify([...stems]),
    })),
  );
}

/** At least the stems under which all of these texts occur. It goes by the rarest pair of words in them. */
export async function stemsHolding(
  session: Session,
  texts: readonly string[],
  most = Number.POSITIVE_INFINITY,
): Promise<string[] | undefined> {
  let best: { starts: string[]; size: number } | undefined;
  for (const words of texts.flatMap(phrasesIn)) {
    for (const [index, word] of words.entries()) {
      const next = words[index + 1];
      if (next === undefined && index > 0) continue;
      // Only the first may be the end of a longer word, and only if it stands alone may it be the middle of one.
      const whole = index > 0 ? [indexKey(word)] : await wordsAround(session, cut(word), next === undefined);
      if (whole.length > MOST_WORDS) continue;
      const starts = whole.map((each) => `${each} ${cut(next ?? "")}`);
      const size = await sizeOf(session, starts, best?.size);
      if (!best || size < best.size) best = { starts, size };
    }
  }
  if (!best || best.size > most) return undefined;
  const found: string[][] = [];
  for (const start of best.starts) {
    const sql = "select body from postings where term >= ? and term < ?";
    found.push(bodies<string[]>(await session.all(sql, start, start + AFTER_ALL)).flat());
  }
  return unique(found.flat());
}

async function wordsAround(session: Session, piece: string, mayGoOn: boolean): Promise<string[]> {
  const sql = `select distinct word from suffixes where suffix >= ? and suffix <= ? limit ${MOST_WORDS + 1}`;
  const rows = await session.all<{ word: string }>(sql, piece, mayGoOn ? piece + AFTER_ALL : piece);
  return rows.map(({ word }) => word);
}

/** How many stems are posted under terms that start so. Counting stops once they are plainly many. */
async function sizeOf(
  session: Session,
  starts: readonly string[],
  enough = Number.POSITIVE_INFINITY,
): Promise<number> {
  let total = 0;
  for (const start of starts) {
    const sql = `select size from postings where term >= ? and term < ? limit ${MOST_ROWS_COUNTED}`;
    const rows = await session.all<{ size: number }>(sql, start, start + AFTER_ALL);
    const size = rows.reduce((sum, row) => sum + row.size, 0);
    total += rows.length < MOST_ROWS_COUNTED ? size : size * MOST_ROWS_COUNTED;
    if (total >= enough) break;
  }
  return total;
}

/** Whether the store has at most so many stems. */
export async function isSmall(session: Session, most: number): Promise<boolean> {
  const sql = "select count(*) as stems from (select distinct stem from mentions limit ?) as some_stems";
  const [row] = await session.all<{ stems: number }>(sql, most + 1);
  return (row?.stems ?? 0) <= most;
}
