import { rerunsText, whyText } from "../../report/cause-text.js";
import { count } from "../../report/words.js";
import { type Story, typed } from "./story.js";

const EVENTS = "runs/purchase_model.jsonl";
const ASSET = "ml.purchase_model";

export const partition: Story = {
  name: "partition",
  title: "A model has suddenly got worse",
  async tell({ knockon }) {
    await knockon.scan(EVENTS);
    const why = await knockon.why(ASSET);
    const lines = [...typed(`scan ${EVENTS}`), ...typed(`why ${ASSET}`).slice(1), ...whyText(why, false)];
    const late = why.timeline.find(
      ({ kind, dataset }) => kind === "partition" && dataset === why.causes[0]?.dataset,
    );
    if (!late) return { result: { why }, outcome: "No partition was late.", lines };
    const reruns = await knockon.reruns({ asset: late.dataset, partition: late.partition });
    return {
      result: { why, reruns },
      outcome: `The likeliest candidate is ${late.dataset}, whose partition ${late.partition} came after it was read. ${count(reruns.runs.length, "run")} must run again.`,
      lines: [
        ...lines,
        ...typed(`impact ${late.dataset} --partition ${late.partition}`),
        ...rerunsText(reruns, false),
      ],
    };
  },
};
