import { Database } from "lucide-react";
import type { ReactNode } from "react";
import type { Overview } from "../../src/analysis/explore/types.js";
import { count } from "../../src/report/words.js";
import { useAnswer } from "../api/queries.js";
import { link, useTitle } from "../shell/router.js";
import { SearchBox } from "../shell/SearchBox.js";
import { KindIcon, StatusBadges, SuspectBadge, TierBadge } from "../ui/badges.js";
import { Card, List } from "../ui/layout.js";
import { Empty, Loaded } from "../ui/states.js";
import { AssetLink } from "../ui/text.js";
import { OpenIncidents } from "./cause/Incidents.js";
import { HealthHeadline } from "./health/HealthView.js";

export function Home(): ReactNode {
  useTitle("Home");
  const answer = useAnswer("overview", {});
  return (
    <Loaded answer={answer}>
      {(overview) =>
        overview.datasets === 0 ? (
          <FirstSteps />
        ) : (
          <div className="page stack">
            <div className="hero">
              <h1>What are you about to change?</h1>
              <p className="muted">
                Search {count(overview.datasets, "dataset")} and {count(overview.columns, "column")} to see
                what breaks, and who must know.
              </p>
              <SearchBox />
            </div>
            <div className="split">
              <div className="stack">
                <Watched {...overview} />
              </div>
              <div className="stack">
                <OpenIncidents />
                <HealthHeadline />
              </div>
            </div>
          </div>
        )
      }
    </Loaded>
  );
}

function Watched({ critical, watched }: Overview): ReactNode {
  return (
    <Card
      title={critical > 0 ? "What matters most" : "Places to start"}
      note={
        critical > 0
          ? count(critical, "critical asset")
          : "Nothing is critical yet: give assets a tier in knockon.yml."
      }
    >
      <List items={watched} most={8}>
        {(asset) => (
          <>
            <KindIcon kind={asset.kind} />
            <div className="grow">
              <AssetLink to={asset} /> <TierBadge tier={asset.tier} />
              <span className="clipped muted small">
                {[asset.owners.join(", ") || "No owner", asset.description].filter(Boolean).join(" · ")}
              </span>
            </div>
            <div className="row wrap">
              <SuspectBadge suspect={asset.suspect} />
              <StatusBadges status={asset.status} />
            </div>
          </>
        )}
      </List>
    </Card>
  );
}

function FirstSteps(): ReactNode {
  const server = new URL(".", location.href).href.replace(/\/$/, "");
  const steps = [
    ["Scan SQL, dbt, query logs or BI files", `knockon scan . --server ${server}`],
    ["Or have Airflow, Spark or dbt send OpenLineage events", `export OPENLINEAGE_URL=${server}`],
    ["Or look around the example first", "knockon demo --open"],
  ];
  return (
    <div className="page narrow stack">
      <Empty icon={Database} title="There is no lineage here yet" level={1}>
        Fill the store in one of these ways, or <a href={link("sql")}>paste a query</a> to see its lineage
        now.
      </Empty>
      {steps.map(([title = "", command]) => (
        <Card key={title} title={title}>
          <pre className="command">{command}</pre>
        </Card>
      ))}
    </div>
  );
}
