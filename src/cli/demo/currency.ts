import { whyText } from "../../report/cause-text.js";
import { type Story, typed } from "./story.js";

const EVENTS = "runs/revenue.jsonl";
const ASSET = "mart.daily_revenue.net_revenue";

export const currency: Story = {
  name: "currency",
  title: "Revenue has collapsed overnight",
  async tell({ knockon }) {
    await knockon.scan(EVENTS);
    const result = await knockon.why(ASSET);
    const [first] = result.causes;
    return {
      result,
      outcome: first
        ? `The likeliest candidate is ${first.dataset}. ${first.evidence.find((line) => first.columns.some((column) => line.includes(column))) ?? first.evidence[0]}`
        : "There is no candidate.",
      lines: [...typed(`scan ${EVENTS}`), ...typed(`why ${ASSET}`).slice(1), ...whyText(result, false)],
    };
  },
};
