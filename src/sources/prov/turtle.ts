import { ensure } from "../../model/knowledge/collections.js";

export const PREFIXES = [
  "@prefix prov: <http://www.w3.org/ns/prov#> .",
  "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .",
  "@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .",
  "@prefix knockon: <urn:knockon:term:> .",
]
  .join("\n")
  .concat("\n");

/** It needs no escape, as nearly all do not. */
const PLAIN_NAME = /^[\w.-]*$/;

/** Half of a surrogate pair is no character, and neither an IRI nor UTF-8 can hold one. */
function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, "\ufffd");
}

/** Each part is percent-encoded, so no name can end the IRI or pose as another. */
export function iri(kind: string, ...parts: readonly (string | undefined)[]): string {
  let path = kind;
  for (const part of parts)
    if (part !== undefined) path += `:${PLAIN_NAME.test(part) ? part : encodeURIComponent(wellFormed(part))}`;
  return `<urn:knockon:${path}>`;
}

export function literal(text: string | undefined): string | undefined {
  if (text === undefined) return undefined;
  if (PLAIN_NAME.test(text)) return `"${text}"`;
  return JSON.stringify(wellFormed(text)).replace(
    /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function dateTime(time: string | undefined): string | undefined {
  return time && `${literal(time)}^^xsd:dateTime`;
}

type Objects = string | undefined | readonly (string | undefined)[];

/** Triples, kept by subject and without repeats. */
export class Triples {
  readonly #subjects = new Map<string, Map<string, Set<string>>>();

  get subjectCount(): number {
    return this.#subjects.size;
  }

  add(subject: string, properties: Readonly<Record<string, Objects>>): void {
    for (const predicate in properties) {
      const objects = properties[predicate];
      if (typeof objects === "string") this.addOne(subject, predicate, objects);
      else for (const object of objects ?? []) this.addOne(subject, predicate, object);
    }
  }

  addOne(subject: string, predicate: string, object: string | undefined): void {
    if (!object) return;
    const known = ensure(this.#subjects, subject, () => new Map());
    ensure(known, predicate, () => new Set()).add(object);
  }

  /** Gives a block of Turtle for each subject, and forgets them. */
  *flush(): Generator<string> {
    for (const [subject, properties] of this.#subjects) {
      const lines = Array.from(
        properties,
        ([predicate, objects]) => `  ${predicate} ${[...objects].join(",\n    ")}`,
      );
      yield `\n${subject}\n${lines.join(" ;\n")} .\n`;
    }
    this.#subjects.clear();
  }
}
