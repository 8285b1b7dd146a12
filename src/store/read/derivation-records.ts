import type { DatasetId, DerivationRecord } from "../../model/graph.js";
import { withoutBlanks } from "../../model/knowledge/collections.js";
import type { Gap } from "../../model/lineage.js";
import type { DatasetIndex } from "./datasets.js";
import { distinctGaps } from "./notes.js";
import { iso } from "./snapshot.js";
import type { Derivation } from "./writers.js";

export async function recordsOf(
  index: DatasetIndex,
  derivations: readonly Derivation[],
): Promise<DerivationRecord[]> {
  const aligned = derivations.flatMap(({ recipe }) => recipe.alignments.flatMap(({ sides }) => sides.flat()));
  await index.load(aligned.map(({ name }) => name));
  await index.describe([
    ...aligned.flatMap(({ name }) => index.named(name) ?? []),
    ...index.withIds(derivations.map(({ output }) => output)),
  ]);
  return derivations.map((derivation) => {
    const { id, output, origins, confirmed, recipe } = derivation;
    const { job, origin, mode, traits = {}, hashes, at } = recipe;
    const alignments = recipe.alignments.map((alignment) => ({
      ...alignment,
      sides: alignment.sides.map((side) =>
        side.flatMap(({ name, column }) => {
          const dataset = index.named(name);
          return dataset ? [index.node(dataset, column)] : [];
        }),
      ),
    }));
    return withoutBlanks({
      ...{
        id,
        job,
        output,
        inputs: inputsOf(derivation),
        origin,
        origins,
        mode,
        traits,
        alignments,
        hashes,
      },
      gaps: gapsOf(index, derivation),
      ...{ firstSeen: iso(derivation.firstSeen), lastSeen: iso(derivation.lastSeen), confirmed, at },
    });
  });
}

function gapsOf(index: DatasetIndex, { recipe, output }: Derivation): Gap[] {
  const dataset = index.withIds([output])[0]?.record?.name;
  const doubts = [...recipe.inputs, recipe.output].flatMap((name) => {
    const gap = index.meaningOf(name)?.gap;
    return gap ? [withoutBlanks({ ...gap, at: recipe.at })] : [];
  });
  return distinctGaps([...recipe.gaps, ...doubts]).map((gap) => ({ ...gap, dataset }));
}

export function inputsOf({ inputs, retired }: Derivation): DatasetId[] {
  return [...inputs].filter((input) => !retired.has(input));
}
