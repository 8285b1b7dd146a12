import { describe, expect, test } from "vitest";
import { corpusPath, hasCorpus } from "../support/corpus.js";
import { effects, gapsOf, sourcesOf, storeOf } from "./support.js";

const scan = async (path) => (await storeOf({}, [corpusPath("bi", path)])).knockon;

/** Each row is a dataset, a column, and the columns that its values come from, as the files' own text shows. */
async function expectSources(knockon, rows) {
  for (const [dataset, column, ...sources] of rows) {
    expect(await sourcesOf(knockon, dataset, column), `${dataset}.${column}`).toEqual(sources);
  }
}

describe.skipIf(!hasCorpus)("public BI files", () => {
  test("the Zendesk block", async () => {
    const knockon = await scan("lookml");
    expect(await gapsOf(knockon)).toEqual([]);
    await expectSources(knockon, [
      ["view:group", "created", "zendesk.group.created_at"],
      ["view:brand", "default", "zendesk.brand.default"],
      ["view:ticket", "is_solved", "zendesk.ticket.status"],
      ["view:ticket", "ticket_age_days_tier", "zendesk.ticket.created_at"],
      ["view:ticket", "days_to_solve", "zendesk.ticket.created_at", "zendesk.ticket_field_history.updated"],
      ["view:ticket_assignee_fact", "first_ticket", "zendesk.ticket.created_at"],
      ["view:requester_facts", "id", "zendesk.user.id"],
      ["view:ticket_comment_response_times", "responding_agent_id", "zendesk.ticket_comment.user_id"],
      ["explore:ticket", "assignee.email", "zendesk.user.email"],
    ]);
    expect(await effects(knockon, "zendesk.ticket.priority")).toEqual({
      "view:ticket": "breaks",
      "explore:ticket": "breaks",
    });
  });

  test("the Tableau workbooks", async () => {
    const knockon = await scan("tableau");
    await expectSources(knockon, [
      ["datasource_test.sheet:Sheet 2", "SUM(X)", "TestV1.public.xy.x"],
      ["datasource_test.sheet:Sheet 1", "A", "TestV1.public.xy.a"],
    ]);
    expect(await effects(knockon, "public.xy.x")).toEqual({
      "source:datasource_test": "changes",
      "sheet:Sheet 2": "breaks",
    });
    expect(await effects(knockon, "dbo.xy.a")).toEqual({ "source:xy+ (Multiple Connections)": "breaks" });
    expect(await sourcesOf(knockon, "sample-superstore.source:Orders (sample_superstore)", "Sales")).toEqual([
      "sample_superstore.dbo.orders.Sales",
    ]);
    expect(await gapsOf(knockon)).toEqual([
      expect.stringMatching(/datasource:xyTestV1, which has not been scanned/),
    ]);
  });

  test("the Power BI sales model", async () => {
    const knockon = await scan("powerbi");
    expect(await gapsOf(knockon)).toEqual([]);
    await expectSources(knockon, [
      ["sales.table:Store", "Store", "RAW-Store.csv.Name"],
      ["sales.table:Sales", "Quantity", "RAW-Sales.csv.Quantity"],
      ["sales.table:Sales", "Time"],
      ["sales.table:Sales", "Sales Amount (LY)", "RAW-Sales.csv.Net Price", "RAW-Sales.csv.Quantity"],
      [
        "sales.table:Sales",
        "Margin %",
        "RAW-Sales.csv.Net Price",
        "RAW-Sales.csv.Quantity",
        "RAW-Sales.csv.Unit Cost",
      ],
      ["sales.table:Calendar", "Date (Year-Month)", "RAW-Sales.csv.Order Date"],
      [
        "sales.table:Parameter - Dimension",
        "Parameter - Dimension",
        "RAW-Customer.csv.Name",
        "RAW-Product.csv.Product Name",
        "RAW-Store.csv.Name",
      ],
    ]);
  });

  test("Metabase's replies, alike in both encodings", async () => {
    const graphs = [];
    for (const encoding of ["mbql4", "mbql5"]) {
      const knockon = await scan(`metabase/${encoding}`);
      expect(await gapsOf(knockon)).toEqual([]);
      await expectSources(knockon, [
        ["card:Orders + Customers", "customer_id", "dbtmetabase.public.orders.customer_id"],
        [
          "card:Orders + Customers, Filtered by Status is completed",
          "customer_id_2",
          "dbtmetabase.public.customers.customer_id",
        ],
        ["card:Completed Orders CTE SQL", "amount", "dbtmetabase.public.orders.amount"],
      ]);
      expect(await effects(knockon, "stg_orders.status")).toMatchObject({
        "card:Returned Order Count SQL": "breaks",
      });
      expect(await effects(knockon, "public.orders.status")).toMatchObject({
        "card:Orders + Customers": "changes",
        "dashboard:The Dashboard": "breaks",
      });
      expect((await effects(knockon, "public.orders.amount"))["dashboard:The Dashboard"]).toBe("changes");
      const { edges } = await knockon.export();
      graphs.push(
        edges
          .map(({ from, to, subtype }) =>
            [from.dataset, from.column, to.dataset, to.column, subtype].join(" "),
          )
          .sort(),
      );
    }
    expect(graphs[0]).toEqual(graphs[1]);
  });
});
