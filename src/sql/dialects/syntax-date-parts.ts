import type { DatePartArgument } from "./syntax.js";

type Rules = readonly (readonly [functions: string, argument: DatePartArgument])[];

const PART_FIRST: Rules = [
  [
    "dateadd datediff datediff_big timeadd timediff timestampadd timestampdiff date_add date_diff date_sub " +
      "datesub timestamp_add timestamp_diff timestamp_sub timestampsub",
    { position: 0, arity: 3 },
  ],
];
const PART_OF: Rules = [["date_part datepart datename datetrunc date_bucket pgdate_part", { position: 0 }]];
const PART_LAST: Rules = [
  ["date_trunc datetime_trunc timestamp_trunc time_trunc last_day", { position: 1 }],
  ["date_diff datetime_diff timestamp_diff time_diff", { position: 2 }],
];
const TRUNCATE: Rules = [
  ["date_trunc", { position: 0 }],
  ["last_day", { position: 1 }],
  ["trunc", { position: 1, takesNumber: true }],
];

function byFunction(...groups: Rules[]): ReadonlyMap<string, readonly DatePartArgument[]> {
  const found = new Map<string, DatePartArgument[]>();
  for (const [functions, argument] of groups.flat()) {
    for (const name of functions.split(" ")) found.set(name, [...(found.get(name) ?? []), argument]);
  }
  return found;
}

export const DATE_PARTS = {
  none: byFunction(),
  arithmetic: byFunction(PART_FIRST),
  first: byFunction(PART_FIRST, PART_OF),
  firstAndTruncate: byFunction(PART_FIRST, PART_OF, TRUNCATE, [["extract", { position: 0, arity: 2 }]]),
  last: byFunction(PART_LAST),
  any: byFunction(PART_LAST, PART_FIRST, PART_OF, TRUNCATE),
};
