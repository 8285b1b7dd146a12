import { expect, onTestFinished, test, vi } from "vitest";
import { withDemo } from "../../src/app/demo.js";
import { currency } from "../../src/cli/demo/currency.js";
import { partition } from "../../src/cli/demo/partition.js";

test.each(["2025-06-01", "2041-01-01"])("the demo finds both origins on %s", async (today) => {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date(today) });
  onTestFinished(() => void vi.useRealTimers());
  await withDemo(undefined, async (shop) => {
    expect((await currency.tell(shop)).outcome).toMatch(
      /is raw.orders. The null rate of currency rose to 62%/,
    );
    const { why, reruns } = (await partition.tell(shop)).result;
    expect(why.causes[0].dataset).toBe("raw.web_sessions");
    expect(why.timeline.find(({ kind }) => kind === "values").text).toMatch(
      /page_views in day=2025-03-14 fell to 0/,
    );
    expect(reruns.runs.map(({ job }) => job.name)).toEqual([
      "build_session_features",
      "train_purchase_model",
      "score_visitors",
    ]);
  });
});
