import type { ReactNode } from "react";
import type { ColumnDifference, Page, RunRecord, SchemaVersion } from "../../../src/model/history.js";
import { count, someOf } from "../../../src/report/words.js";
import { useAnswer } from "../../api/queries.js";
import { RunBadge } from "../../ui/badges.js";
import { Card, List, Table } from "../../ui/layout.js";
import { Loaded } from "../../ui/states.js";
import { Time } from "../../ui/text.js";
import type { About } from "./AssetFrame.js";

const MOST_RUNS = 100;

export function Runs({ about }: { about: About }): ReactNode {
  const answer = useAnswer("runs", { ...about, limit: MOST_RUNS });
  const partitionsOf = ({ outputs }: RunRecord): string[] => [
    ...new Set(outputs.flatMap(({ partitions }) => partitions ?? [])),
  ];
  return (
    <Loaded answer={answer}>
      {({ items, total }) =>
        total > 0 && (
          <Card
            title="Runs"
            note={total > items.length ? `the latest ${items.length} of ${count(total, "run")}` : total}
          >
            <Table
              label="Runs"
              items={items}
              most={6}
              columns={{
                State: ({ state }) => <RunBadge state={state} />,
                Ended: (run) => <Time at={run.endedAt ?? run.updatedAt} exact />,
                Job: ({ job, error }) => (
                  <>
                    {job.name}
                    {error && <p className="muted small">{error.message}</p>}
                  </>
                ),
                Partitions:
                  items.some((run) => partitionsOf(run).length > 0) &&
                  ((run) => <span className="place">{someOf(partitionsOf(run), 3)}</span>),
              }}
            />
          </Card>
        )
      }
    </Loaded>
  );
}

function differenceText({ column, change, before, after }: ColumnDifference): string {
  return change === "retyped" ? `${column}: ${before} → ${after}` : `${change} ${column}`;
}

export function SchemaHistory({ versions }: { versions: Page<SchemaVersion> | undefined }): ReactNode {
  if (!versions?.total) return null;
  return (
    <Card title="Schema history">
      <List items={versions.items} most={4}>
        {({ version, since, differences, columns }) => (
          <div className="grow">
            <span className="strong">Version {version}</span>{" "}
            <span className="muted small">
              <Time at={since} />
            </span>
            <p className="muted small">
              {someOf(differences.map(differenceText), 8) || count(columns.length, "column")}
            </p>
          </div>
        )}
      </List>
    </Card>
  );
}
