import type { DerivationRecord } from "../../model/graph.js";
import type { DdlMention } from "../../model/knowledge/mention.js";
import { isUndoScript, migratesAfter } from "../../model/knowledge/migration.js";

const IN_MIGRATIONS = /migrat|changelog|(^|[/:])V\d[\d._]*__/i;

/** Whether the job has run for the last time before one of these new steps does, as a backfill has. */
export function runsOnlyBefore(
  job: DerivationRecord,
  steps: readonly DdlMention[],
  isView: boolean,
): boolean {
  const { file, line = 0, column = 0 } = job.at ?? {};
  if (file === undefined || job.origin !== "code") return false;
  if (isUndoScript(file)) return true;
  return (
    !isView &&
    steps.some(({ at }) =>
      at.file === file
        ? IN_MIGRATIONS.test(file) || line < at.line || (line === at.line && column <= at.column)
        : IN_MIGRATIONS.test(file) && migratesAfter(at.file ?? "", file),
    )
  );
}
