import type { Refusal } from "../../../model/project-review.js";
import { nodeFrom } from "../project.js";
import { findPythonFaults } from "../python.js";
import type { Reviewed } from "./reviewed.js";

/** dbt takes every Python file in a folder of models for a model, and checks its form while it parses. */
export function invalidPython({ project, packages }: Reviewed): Refusal[] {
  return (packages[0]?.files ?? [])
    .filter(({ role, file }) => role === "model" && file.extension === ".py")
    .flatMap(({ path, file }) =>
      findPythonFaults(file.text()).map(([word, fault]) => ({
        message: `the Python model ${path} ${fault}.`,
        at: project.placeOfWord(nodeFrom("file.", { original_file_path: path }), word),
      })),
    );
}
