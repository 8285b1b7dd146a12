import { impactText } from "../../report/impact-text.js";
import { type Story, typed } from "./story.js";

const ASSET = "raw.orders.discount_amount";

export const drop: Story = {
  name: "drop",
  title: "A column is about to be dropped",
  async tell({ knockon }) {
    const result = await knockon.impact(ASSET, { change: "drop" });
    return {
      result,
      outcome: `${result.affected.length} consumers are affected.`,
      lines: [...typed(`impact ${ASSET} --change drop`), ...impactText(result, false)],
    };
  },
};
