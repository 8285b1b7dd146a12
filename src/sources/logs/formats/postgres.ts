import { firstOf, type LogFormat } from "../entry.js";
import { entryReader } from "./history.js";

/** `parse`, `bind` and `execute fetch from` only repeat an `execute`. */
const STATEMENT = /^(?:duration: ([\d.]+) ms\s+)?(?:statement|execute (?!fetch from)[^:]*): /;
/** In a log of all queries, some are always quicker than this many milliseconds. */
const SLOW = 20;

export const postgresLog: LogFormat = {
  dialect: "postgres",
  times: ["log_time", "timestamp"],
  reader(sink) {
    let quickest = Infinity;
    return {
      open(columns) {
        // A jsonlog leaves out empty keys, so its first records do not show them all.
        const [user, database, number, failing] = columns.has("log_time")
          ? ["user_name", "database_name", "session_line_num", "query"]
          : ["user", "dbname", "line_num", "statement"];
        return (row, stamp) => {
          const [session, line] = [row.text("session_id"), row.text(number)];
          const common = {
            ...{ session, id: session && line && `${session} ${line}`, sequence: Number(line) || undefined },
            ...{ user: row.text(user), database: row.text(database) },
          };
          if (/^(ERROR|FATAL|PANIC)$/.test(row.text("error_severity") ?? "")) {
            const text = row.text(failing);
            if (text !== undefined || row.text("error_severity") === "ERROR")
              sink.add({ ...common, text, outcome: "failure" }, stamp);
            return;
          }
          const message = row.text("message") ?? "";
          const [prefix, duration = 0] = STATEMENT.exec(message) ?? [];
          if (prefix === undefined) return;
          quickest = Math.min(quickest, Number(duration));
          sink.add({ ...common, text: message.slice(prefix.length), outcome: "success" }, stamp);
        };
      },
      finish() {
        sink.isSample ||= quickest >= SLOW;
      },
    };
  },
};

export const statementStatistics: LogFormat = {
  dialect: "postgres",
  times: [],
  isSummary: true,
  reader: (sink) => ({
    open(columns) {
      const read = entryReader(columns, firstOf(columns, "query"));
      return (row, stamp) => sink.add({ ...read(row), id: undefined }, stamp);
    },
  }),
};
