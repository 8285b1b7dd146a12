import type { DatasetRecord } from "../model/graph.js";

export function lastPart(name: string): string {
  return name.slice(name.lastIndexOf(".") + 1);
}

/** `db.raw.orders` gives itself, `raw.orders` and `orders`. */
export function suffixesOf(name: string): string[] {
  const suffixes = [name];
  for (let dot = name.indexOf("."); dot >= 0; dot = name.indexOf(".", dot + 1)) {
    suffixes.push(name.slice(dot + 1));
  }
  return suffixes;
}

/** In any letter case, and only at a dot. */
export function hasSuffix(name: string, suffix: string): boolean {
  return `.${name}`.toLowerCase().endsWith(`.${suffix}`.toLowerCase());
}

/** `a.b` is within `a`, and within itself. */
export function isWithin(field: string, parent: string): boolean {
  if (field === parent) return true;
  if (field.length !== parent.length && field[parent.length] !== ".") return false;
  return field.slice(0, parent.length).toLowerCase() === parent.toLowerCase();
}

/** Whether they are one column, or one is a field of the other. */
export function sharesFields(a: string, b: string): boolean {
  return isWithin(a, b) || isWithin(b, a);
}

/** The column that holds a nested field. */
export function rootOf(field: string): string {
  const dot = field.indexOf(".");
  return dot < 0 ? field : field.slice(0, dot);
}

export function namesOf(dataset: DatasetRecord): string[] {
  return [dataset.name, ...dataset.aliases.map((alias) => alias.name), ...dataset.labels];
}
