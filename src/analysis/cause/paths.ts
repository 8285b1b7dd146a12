import type { DatasetId } from "../../model/graph.js";
import type { Cone, Reach } from "./cone.js";
import type { Episode } from "./episode.js";
import type { Dossier, Evidence } from "./evidence.js";
import { isAboutRuns, isChange } from "./odds.js";

/** How likely trouble is to cross a dataset unseen, by how closely that dataset was watched. */
const PASSAGE = { sameMeasure: 0.08, otherMeasures: 0.5, unwatched: 0.8 } as const;
const FAINT = 0.3;

/** The ways up the cone, and whether trouble can have come down them. */
export class Paths {
  constructor(
    private readonly cone: Cone,
    private readonly evidence: Evidence,
  ) {}

  /** For each dataset upstream of `start`, how open its best way down is to such trouble, from 0 to 1. */
  openness(start: DatasetId, trouble: Episode, reach: Reach): Map<DatasetId, number> {
    const open = new Map([[start, 1]]);
    for (const id of this.cone.order) {
      const here = open.get(id);
      if (here === undefined) continue;
      const onward = id === start ? 1 : here * this.passage(id, trouble, reach);
      for (const parent of this.cone.parents.get(id) ?? [])
        open.set(parent, Math.max(open.get(parent) ?? 0, onward));
    }
    return open;
  }

  /** 1 for a dataset that was in trouble itself at the time. */
  passage(dataset: DatasetId, trouble: Episode, reach: Reach): number {
    const dossier = this.evidence.dossiers.get(dataset);
    if (!dossier) return PASSAGE.unwatched;
    const isDelay = isAboutRuns(trouble) && trouble.kind !== "failed";
    const troubled = this.#during(dossier, trouble).some(
      (each) => (isDelay ? isAboutRuns(each) : reach.has(dataset, each.column)) && each.kind !== "code",
    );
    if (troubled) return 1;
    if (this.wasMeasured(dataset, trouble, reach)) return PASSAGE.sameMeasure;
    const isWatched = dossier.checks.some(({ kind }) => kind !== "failed" && kind !== "late");
    return isWatched ? PASSAGE.otherMeasures : PASSAGE.unwatched;
  }

  /** It was checked for just this kind of trouble at the time, and did not show it. */
  wasMeasured(dataset: DatasetId, trouble: Episode, reach: Reach): boolean {
    const dossier = this.evidence.dossiers.get(dataset);
    if (!dossier || trouble.kind === "failed") return false;
    const kind = isAboutRuns(trouble) ? "late" : trouble.kind;
    const isSame = (other: Pick<Episode, "kind" | "test" | "column">): boolean =>
      other.kind === kind && other.test === trouble.test && reach.has(dataset, other.column);
    return (
      dossier.checks.some((check) => isSame(check) && check.at > trouble.start - this.evidence.cycle) &&
      !this.#during(dossier, trouble).some((each) => isSame(each) || (kind === "late" && isAboutRuns(each)))
    );
  }

  #during({ episodes }: Dossier, { start }: Episode): Episode[] {
    const { cycle } = this.evidence;
    return episodes.filter(
      (each) =>
        each.strength > FAINT &&
        each.start < start + cycle / 2 &&
        (isChange(each) ? each.start : (each.end ?? start)) > start - cycle / 2 &&
        // A failure that was retried at once held nothing up.
        !(each.kind === "failed" && (each.end ?? Number.POSITIVE_INFINITY) - each.start < cycle / 24),
    );
  }
}
