import type { Place } from "../model/lineage.js";
import type { SqlText } from "../model/observation.js";
import type { ScriptAnalysis } from "../sql/types.js";

/** Moves places from generated SQL to the file that people edit, wherever the line is known. */
export function asWritten(analysis: ScriptAnalysis, writtenAs: SqlText["writtenAs"]): ScriptAnalysis {
  if (!writtenAs) return analysis;
  const move = <Placed extends { readonly at?: Place }>(placed: Placed): Placed => {
    const line = placed.at && writtenAs.lines[placed.at.line - 1];
    return line
      ? { ...placed, at: { file: writtenAs.file, line, column: writtenAs.column ?? placed.at?.column } }
      : placed;
  };
  return {
    ...analysis,
    outputs: analysis.outputs.map((output) => ({
      ...move(output),
      edges: output.edges.map(move),
      reads: output.reads.map(move),
      alignments: output.alignments.map(move),
      gaps: output.gaps.map(move),
    })),
    schemaChanges: analysis.schemaChanges.map(move),
    gaps: analysis.gaps.map(move),
  };
}
