import { uniqueBy } from "../../model/knowledge/collections.js";
import { endingOf } from "../../model/knowledge/names.js";
import {
  type ExternalLineage,
  type ExternalLineageRequest,
  findExternalLineage,
} from "../gate/external-lineage.js";
import { unreadCodeNaming } from "../unread/blind-spots.js";
import { bareGap } from "./sight.js";
import { withStandIns } from "./stand-ins.js";
import type { Views } from "./view.js";

/**
 * What a check may learn from a store through a restricted view. The hashed words of unread code could be guessed
 * back, so the caller is told only that some such code names one of its tables.
 */
export async function restrictExternalLineage(
  { whole, seen, sight }: Views,
  request: ExternalLineageRequest,
): Promise<ExternalLineage> {
  const isLimited = !sight.lens.allows("");
  const all = isLimited ? await findExternalLineage(whole, request, sight.seesName) : undefined;
  // Lineage may leave the caller's namespaces and come back.
  const behindHidden = (all?.jobs ?? [])
    .flatMap(({ stated = [] }) => stated.map(({ output }) => output))
    .filter(sight.seesName)
    .map(({ name }) => endingOf(name));
  const endings = [...request.endings, ...behindHidden];
  const { unreadCode: _, ...visible } = await findExternalLineage(seen, { ...request, endings });
  const { graph } = whole;
  const unread = await unreadCodeNaming(graph, graph.findUnreadCode, () =>
    visible.datasets.map((table) => ({ table })),
  );
  const withheld = uniqueBy(unread, ({ code }) => code).map((gap) => bareGap({ ...gap, unbounded: true }));
  const answer = { ...visible, gaps: [...visible.gaps, ...withheld] };
  return all ? withStandIns(answer, all, sight, whole.stewards, request.columns ?? []) : answer;
}
