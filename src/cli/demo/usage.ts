import { impactText } from "../../report/impact-text.js";
import { usageText } from "../../report/usage-text.js";
import { type Story, typed } from "./story.js";

const ASSET = "mart.order_revenue.net_eur";

export const usage: Story = {
  name: "usage",
  title: "Two dashboards break, and only one is used",
  async tell({ knockon }) {
    const result = await knockon.impact(ASSET, { change: "rename", kind: ["dashboard"], effect: ["breaks"] });
    const ranked = result.affected.map(
      (each) => `${each.dataset.replace("dashboard:", "")} (${usageText(each.usage)})`,
    );
    return {
      result,
      outcome: `The query log ranks ${ranked.join(" above ")}.`,
      lines: [
        ...typed(`impact ${ASSET} --change rename --kind dashboard --effect breaks`),
        ...impactText(result, false),
      ],
    };
  },
};
