/** What to believe of a time that another machine's clock gave. Times are milliseconds. */

const MINUTE = 60_000;
/** Clocks that are kept in step still differ by a little. */
const DRIFT = 5 * MINUTE;
/** Local time that is passed off as UTC is less than a day ahead. */
const TIME_ZONES = 24 * 60 * MINUTE;

/** The time of what has no believable one. Everything that has a real time counts as later. */
export const UNKNOWN_TIME = 0;

/** Whether no time zone can explain it, so that it says nothing about when the thing happened. */
export function isFarFuture(stated: number, receivedAt: number): boolean {
  return stated - receivedAt > TIME_ZONES;
}

/** When something happened, given that it cannot have happened after word of it was received. */
export function believableTime(stated: number, receivedAt: number): number {
  const ahead = stated - receivedAt;
  if (ahead <= DRIFT) return stated;
  if (isFarFuture(stated, receivedAt)) return UNKNOWN_TIME;
  // A millisecond for each minute keeps the order of the events that arrive together.
  return receivedAt + Math.floor(ahead / MINUTE);
}
