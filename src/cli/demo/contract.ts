import { contractsText, contractsVerdict } from "../../report/contracts-text.js";
import { type Story, typed } from "./story.js";

const EVENTS = "runs/revenue.jsonl";

export const contract: Story = {
  name: "contract",
  title: "Finance has a contract for its daily revenue",
  async tell({ knockon }) {
    await knockon.scan(EVENTS);
    const result = await knockon.contracts();
    const broken = result.contracts
      .flatMap(({ promises }) => promises)
      .find(({ outcome }) => outcome === "broken");
    const worst = broken ? ` It is promised ${broken.promised}, and was ${broken.observed}.` : "";
    return {
      result,
      outcome: contractsVerdict(result) + worst,
      lines: [
        ...typed(`scan ${EVENTS}`),
        ...typed("contracts --full").slice(1),
        ...contractsText(result, true),
      ],
    };
  },
};
