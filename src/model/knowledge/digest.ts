import { hash } from "node:crypto";

/** 120 bits: short enough for an index, and too long to collide. */
export function digestText(text: string): string {
  return hash("sha256", text, "base64url").slice(0, 20);
}

/** Of plain JSON. The order of keys counts. */
export function digest(value: unknown): string {
  return digestText(JSON.stringify(value));
}

/** A UUID that depends only on the text. */
export function uuidOf(text: string): string {
  return hash("sha256", text, "hex").replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-a$4-$5");
}
