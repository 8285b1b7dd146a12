const UNITS: readonly (readonly [name: string, seconds: number, spellings: RegExp])[] = [
  ["year", 31_536_000, /^(y|yrs?|years?)$/],
  ["month", 2_592_000, /^(mo|months?)$/],
  ["week", 604_800, /^(w|wks?|weeks?)$/],
  ["day", 86_400, /^(d|days?)$/],
  ["hour", 3600, /^(h|hrs?|hours?)$/],
  ["minute", 60, /^(m|mins?|minutes?)$/],
  ["second", 1, /^(s|secs?|seconds?)$/],
  ["millisecond", 0.001, /^(ms|milliseconds?)$/],
];

/** Of text such as `36h`, `2 days`, `1h 30m` or ISO 8601's `PT6H`. A month is 30 days, and a year 365. */
export function parseDuration(text: string): number | undefined {
  const given = text.trim().toLowerCase();
  const iso = /^p((?:[\d.]+[ymwd])*)(?:t((?:[\d.]+[hms])+))?$/.exec(given);
  const plain = iso ? `${iso[1]?.replace("m", "mo")}${iso[2] ?? ""}` : given;
  const term = /(\d+(?:\.\d+)?)\s*([a-z]+)\s*/gy;
  let seconds = 0;
  let read = 0;
  for (const [whole, amount, unit = ""] of plain.matchAll(term)) {
    seconds += Number(amount) * (UNITS.find(([, , spellings]) => spellings.test(unit))?.[1] ?? Number.NaN);
    read += whole.length;
  }
  return read === plain.length && seconds > 0 && Number.isFinite(seconds) ? seconds : undefined;
}

/** `36 hours`, `2 days`: in the largest unit that fits exactly, or else that it holds three times. */
export function durationText(seconds: number): string {
  const units = UNITS.filter(([name]) => name !== "month" && name !== "week");
  const [name, size] = units.find(
    ([, each]) => (seconds >= each && seconds % each === 0) || seconds >= 3 * each,
  ) ?? ["second", 1];
  const amount = Number((seconds / size).toFixed(seconds < 10 * size ? 1 : 0));
  return `${amount} ${name}${amount === 1 ? "" : "s"}`;
}
