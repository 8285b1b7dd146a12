// A seeded estate. Each domain depends only on itself and on earlier ones, so a small estate is the start of a large one.
import type { DatasetKind, Tier } from "../../src/model/dataset.js";
import type { EdgeSubtype } from "../../src/model/lineage.js";

export const DOMAIN_SIZE = 1000;
export const NAMESPACE = "postgres://warehouse.example.com:5432";
/** The position that stands for a dataset's rows. */
export const ROWS = 255;

export const FIRST_RUN = Date.parse("2025-01-01T02:00:00Z");
export const DAY = 86_400_000;

export interface Table {
  readonly index: number;
  readonly domain: string;
  readonly name: string;
  readonly kind: DatasetKind;
  readonly tier?: Tier;
  readonly columns: readonly string[];
  readonly inputs: readonly number[];
  /** It reads its own earlier rows, or a mart that is made from it. */
  readonly feedback?: number;
}

export interface Wire {
  readonly input: number;
  readonly from: number;
  readonly to: number;
  readonly subtype: EdgeSubtype;
}

const NOUNS =
  `account address balance basket batch booking budget campaign carrier channel claim contract cost coupon
  customer delivery deposit device discount invoice item ledger margin member order parcel partner payment plan
  price product refund region revenue route session shipment stock supplier ticket`.split(/\s+/);
const MEASURES =
  `id key code name status type count total amount rate share score rank flag date time week month
  first last net gross min max avg`.split(/\s+/);
const SYLLABLES = ["ka", "lo", "mi", "nu", "pe", "ra", "so", "tu", "vi", "ze"];

/** Where each layer ends within a domain. The three in the middle read each other, which makes diamonds. */
const LAYERS = [
  ["raw", 150],
  ["staging", 330],
  ["base", 450],
  ["joined", 570],
  ["core", 690],
  ["marts", 850],
  ["reports", DOMAIN_SIZE],
] as const;
/** Hubs are the first of a domain's staging layer. */
export const HUBS_PER_DOMAIN = 8;

/** Mulberry32. */
export function randomFrom(seed: number): (below: number) => number {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return (below) => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed);
    return Math.floor((((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32) * below);
  };
}

export function tablesOf(size: number): Table[] {
  const tables: Table[] = [];
  for (let index = 0; index < size; index++) tables.push(tableAt(index, tables));
  return tables;
}

function tableAt(index: number, earlier: readonly Table[]): Table {
  const random = randomFrom(index);
  const [number, place] = [Math.floor(index / DOMAIN_SIZE), index % DOMAIN_SIZE];
  const domain = [...String(number).padStart(3, "0")].map((digit) => SYLLABLES[Number(digit)]).join("");
  const depth = LAYERS.findIndex(([, end]) => place < end);
  const layer = LAYERS[depth]?.[0];
  const inLayer = (wanted: number): number => {
    const [start, end] = [LAYERS[wanted - 1]?.[1] ?? 0, LAYERS[wanted]?.[1] ?? 0];
    // The first of a layer are read far more than the last.
    return index - place + start + random(1 + random(end - start));
  };
  // The first domain holds what the whole company joins to: customers, products, the calendar.
  const hubDomain = (): number => (random(3) === 0 ? 0 : random(1 + random(number)));
  const hub = (): number => hubDomain() * DOMAIN_SIZE + LAYERS[0][1] + random(1 + random(HUBS_PER_DOMAIN));

  const inputs = new Set<number>();
  if (depth === 1) inputs.add(index - place + ((place - LAYERS[0][1]) % LAYERS[0][1]));
  if (depth > 1) {
    inputs.add(inLayer(depth - 1));
    for (let more = 1 + random(4); more > 0; more--)
      inputs.add(depth < 5 && random(100) < 6 ? hub() : inLayer(Math.max(1, depth - 1 - random(2))));
  }
  const [first = 0] = inputs;
  const isCyclic = depth > 1 && depth < 6 && random(100) < 5;
  const width = random(100) < 2 ? 100 + random(140) : 8 + random(19);
  const columns = new Set<string>(depth === 1 ? earlier[first]?.columns : []);
  while (depth !== 1 && columns.size < width)
    columns.add(`${NOUNS[random(NOUNS.length)]}_${MEASURES[random(MEASURES.length)]}`);
  const chance = random(100);
  return {
    index,
    domain,
    name: `dw.${layer}.${domain}_${NOUNS[place % NOUNS.length]}_${MEASURES[Math.floor(place / NOUNS.length)]}`,
    kind: layer === "reports" ? "dashboard" : layer === "staging" ? "view" : "table",
    tier: depth < 5 || chance >= 15 ? undefined : chance < 3 ? "critical" : "important",
    columns: [...columns],
    inputs: [...inputs],
    feedback: isCyclic ? (random(10) === 0 ? inLayer(5) : index) : undefined,
  };
}

/** One column in forty is classified where data arrives, and in the marts. */
export function isPersonal({ name }: Table, column: string): boolean {
  return column.startsWith("address_") && /^dw\.(raw|marts)\./.test(name);
}

/** The edges into one table. */
export function wiresOf(tables: readonly Table[], { index, columns, inputs, feedback }: Table): Wire[] {
  const random = randomFrom(-index - 2);
  const wires = new Map<string, Wire>();
  const add = (input: number, from: number, to: number, subtype: EdgeSubtype): void => {
    wires.set(`${input} ${from} ${to}`, { input, from, to, subtype });
  };
  for (const input of inputs) {
    const width = tables[input]?.columns.length ?? 0;
    add(input, ROWS, ROWS, "ROWS");
    if (inputs.length > 1) add(input, 0, ROWS, "JOIN");
    if (random(4) === 0) add(input, random(width), ROWS, "FILTER");
    for (const to of columns.keys()) {
      const near = Math.floor((to * width) / columns.length);
      if (inputs.length === 1) add(input, near, to, "IDENTITY");
      else {
        for (let step = random(3); step >= 0; step--)
          add(input, (near + step) % width, to, step > 1 ? "CONDITIONAL" : "TRANSFORMATION");
        if (random(40) === 0) add(input, ROWS, to, "ROWS");
      }
    }
  }
  if (feedback !== undefined) add(feedback, 1, ROWS, "FILTER");
  return [...wires.values()];
}
