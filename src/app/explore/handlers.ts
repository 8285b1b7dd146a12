import { resolveAsset } from "../../analysis/asset/resolve.js";
import { codeOf, edgesBetween, seriesOf } from "../../analysis/explore/evidence.js";
import { lineageAround } from "../../analysis/explore/lineage.js";
import { overviewOf } from "../../analysis/explore/overview.js";
import { describeDataset } from "../../analysis/export.js";
import { refOf } from "../../graph/path.js";
import type { Handlers } from "../operation.js";
import { ask } from "../questions.js";
import type { ExploreInputs } from "./operations.js";

export const HANDLERS: Handlers<keyof ExploreInputs> = {
  overview: (project, input) => ask(project, input, (context) => overviewOf(context, context.history)),
  describe: (project, input) =>
    ask(project, input, async (context) => {
      const { graph, stewards } = context;
      const asset = await resolveAsset(context, input.asset, input);
      const record = graph.dataset(asset.dataset);
      const columns = describeDataset(graph, stewards, record).columns.map(({ name }) => name);
      return { asset: refOf(graph, asset), ...stewards.summarise(record), columns };
    }),
  lineage: (project, input) =>
    ask(project, input, async (context) =>
      lineageAround(context, await resolveAsset(context, input.asset, input), input),
    ),
  edges: (project, input) =>
    ask(project, input, async (context) => {
      const from = await resolveAsset(context, input.from, { environment: input.environment });
      const to = await resolveAsset(context, input.asset, input);
      return edgesBetween(context, from.dataset, to.dataset);
    }),
  code: (project, input) =>
    ask(project, input, async (context) => {
      const { dataset } = await resolveAsset(context, input.asset, input);
      return codeOf(context, context.history, dataset, input.line);
    }),
  series: (project, input) =>
    ask(project, input, async (context) =>
      seriesOf(context.history, (await resolveAsset(context, input.asset, input)).dataset),
    ),
};
