import { ensure } from "../../model/knowledge/collections.js";

const PREFIXES = [
  "@prefix prov: <http://www.w3.org/ns/prov#> .",
  "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .",
  "@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .",
  "@prefix knockon: <urn:knockon:term:> .",
].join("\n");

/** Half of a surrogate pair is no character, and neither an IRI nor UTF-8 can hold one. */
function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, "\ufffd");
}

/** Each part is percent-encoded, so no name can end the IRI or pose as another. */
export function iri(kind: string, ...parts: readonly (string | undefined)[]): string {
  const encoded = parts.flatMap((part) => (part === undefined ? [] : encodeURIComponent(wellFormed(part))));
  return `<urn:knockon:${[kind, ...encoded].join(":")}>`;
}

export function literal(text: string | undefined): string | undefined {
  if (text === undefined) return undefined;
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

  add(subject: string, properties: Readonly<Record<string, Objects>>): void {
    const known = ensure(this.#subjects, subject, () => new Map());
    for (const [predicate, objects] of Object.entries(properties)) {
      for (const object of [objects].flat())
        if (object) ensure(known, predicate, () => new Set()).add(object);
    }
  }

  turtle(): string {
    const blocks = [...this.#subjects].map(([subject, properties]) => {
      const lines = [...properties].map(
        ([predicate, objects]) => `  ${predicate} ${[...objects].join(",\n    ")}`,
      );
      return `${subject}\n${lines.join(" ;\n")} .`;
    });
    return `${[PREFIXES, ...blocks].join("\n\n")}\n`;
  }
}
