import { wordSet } from "../../lexer/words.js";
import type { Expression } from "../../tree/expression.js";
import { literal } from "../nodes.js";
import type { Parser } from "../parser.js";

const DATE_PARTS = wordSet(
  "year years y yy yyy yyyy yr yrs isoyear quarter quarters q qq qtr qtrs month months m mm mon mons week weeks w wk ww " +
    "wy woy weekofyear isoweek iso_week isowk isoww weekiso week_iso weekofyeariso weekofyear_iso day days d dd dayofmonth " +
    "dayofweek weekday dow dw dayofweekiso weekday_iso dow_iso dw_iso isodow dayofyear yearday doy dy yearofweek yearofweekiso " +
    "hour hours h hh hr hrs minute minutes mi min mins n second seconds s ss sec secs millisecond milliseconds ms msec " +
    "msecs msecond mseconds millisecon usecond useconds dayofweek_iso millisec millisecs microsecond microseconds mcs us usec usecs microsec microsecs frac_second nanosecond nanoseconds ns nsec " +
    "nanosec nsecond nseconds nanosecs epoch epoch_second epoch_seconds epoch_millisecond epoch_milliseconds epoch_microsecond " +
    "epoch_microseconds epoch_nanosecond epoch_nanoseconds timezone timezone_hour timezone_minute tzh tzm tz tzoffset " +
    "decade decades dec decs century centuries c cent cents millennium millennia mil mils",
);

const SPELLED_OUT = /^(year|quarter|month|week|day|hour|minute|(milli|micro|nano)?second)s?$/;

/** Arguments that are always a keyword or a type, by position. */
const KEYWORD_ARGUMENTS: ReadonlyMap<string, number> = new Map([
  ["normalize", 1],
  ["normalize_and_casefold", 1],
  ["get_format", 0],
  ["identity", 0],
]);

function bareWord(value: Expression | undefined): string | undefined {
  const part = value?.kind === "column" && value.parts.length === 1 ? value.parts[0] : undefined;
  return part?.key;
}

function datePart(value: Expression): string | undefined {
  if (value.kind === "call" && value.name === "week") {
    const weekday = bareWord(value.args[0]);
    return weekday?.endsWith("day") ? `week(${weekday})` : undefined;
  }
  const word = bareWord(value);
  return word !== undefined && DATE_PARTS.has(word.replace("sql_tsi_", "")) ? word : undefined;
}

/** Turns the arguments that were read as columns, and are date parts or other keywords, into literals. */
export function markKeywordArguments(p: Parser, name: string, args: Expression[]): void {
  const fixed = KEYWORD_ARGUMENTS.get(name);
  const keyword = fixed === undefined ? undefined : args[fixed];
  const word = bareWord(keyword);
  if (fixed !== undefined && keyword && word)
    args[fixed] = literal("keyword", word, keyword.start, keyword.end);

  const rules = p.syntax.dateParts.get(name);
  const first = args[0];
  if (!rules || (first?.kind === "literal" && DATE_PARTS.has(first.text.toLowerCase()))) return;
  let best: { position: number; part: string } | undefined;
  for (const { position, arity, takesNumber } of rules) {
    const value = args[position];
    const part = value && (arity ?? args.length) === args.length ? datePart(value) : undefined;
    if (takesNumber && !SPELLED_OUT.test(part ?? "")) continue;
    // Where a part may stand in two places, `month` is likelier to be one than `d` is.
    if (part !== undefined && (!best || (best.part.length < 3 && part.length >= 3)))
      best = { position, part };
  }
  const value = best && args[best.position];
  if (best && value) args[best.position] = literal("keyword", best.part, value.start, value.end);
}
