import { isScalar, LineCounter } from "yaml";
import { KnockonError } from "../../model/errors.js";
import type { Observation } from "../../model/observation.js";
import { reasonOf, type SourceFile } from "../files/file.js";
import { isObject, listOf, objectOf } from "../files/json.js";
import { explainYamlError, offsetOf, parseYamlDocuments } from "../files/yaml.js";
import { observationsOf } from "./contract.js";
import type { PlaceOf } from "./properties.js";

const STANDARD = "Correct it to follow the Open Data Contract Standard, version 3.";

/** A file may hold several contracts, as YAML documents. One that cannot be trusted in full is refused. */
export function readContracts(file: SourceFile, shown: string, environment?: string): Observation[] {
  const lineCounter = new LineCounter();
  const refuse = (line: number, problem: string, fix = STANDARD): never => {
    throw new KnockonError("bad-contract", `${file.path}:${line}: ${problem}`, fix);
  };
  const documents = parseYamlDocuments(file.text(), file.path, { lineCounter, merge: true }).filter(
    ({ contents, errors }) => errors.length > 0 || !(isScalar(contents) && contents.value === null),
  );
  if (documents.length === 0) refuse(1, "it holds no contract.", "Write the contract, or remove the file.");

  return documents.flatMap((document): Observation[] => {
    const placeOf: PlaceOf = (path) => {
      const { line, col } = lineCounter.linePos(offsetOf(document, path));
      return { file: shown, line, column: col };
    };
    const [error] = document.errors;
    if (error) refuse(lineCounter.linePos(error.pos[0]).line, ...explainYamlError(error));
    let json: unknown;
    try {
      json = JSON.parse(JSON.stringify(document.toJS()));
    } catch (cause) {
      refuse(1, `its anchors cannot be expanded (${reasonOf(cause)}).`, "Write the values out.");
    }
    const data = objectOf(json);
    if (data.kind !== "DataContract") refuse(placeOf(["kind"]).line, "its `kind` is not DataContract.");
    if (/^v?[0-2]\b/.test(String(data.apiVersion))) {
      const message = `This contract follows ODCS ${data.apiVersion}, which is not read, so its promises are unknown.`;
      const gap = { code: "contract", message, fix: "Move it to version 3.", at: placeOf(["apiVersion"]) };
      return [{ type: "gap", gap }];
    }
    const requireNames = (list: unknown, path: readonly (string | number)[]): void => {
      if (isObject(list)) refuse(placeOf(path).line, `\`${path.at(-1)}\` must be a list.`);
      for (const [index, entry] of listOf(list).entries()) {
        const { name, physicalName, properties } = objectOf(entry);
        if (!/^(string|number)$/.test(typeof (physicalName ?? name)))
          refuse(placeOf([...path, index]).line, `this entry of \`${path.at(-1)}\` has no \`name\`.`);
        requireNames(properties, [...path, index, "properties"]);
      }
    };
    requireNames(data.schema, ["schema"]);
    // As a number, version 1.10 would be 1.1.
    const version = document.get("version", true);
    const written = isScalar(version) && version.value !== null ? version.source : undefined;
    return observationsOf({ id: shown, ...data, version: written ?? data.version }, placeOf, environment);
  });
}
