// Each figure is a ratio within one run, so that it means the same on another machine.
import { availableParallelism, cpus } from "node:os";

const BENCHMARKS = new Map<string, () => Promise<{ run(): Promise<void> }>>([
  ["commands", () => import("./commands.js")],
  ["scan", () => import("./scan.js")],
  ["unread", () => import("./unread.js")],
  ["web", () => import("./web.js")],
  ["check", () => import("./check.js")],
  ["jinja", () => import("./jinja.js")],
  ["sql", () => import("./sql.js")],
  ["privacy", () => import("./privacy.js")],
  ["health", () => import("./health.js")],
  ["why", () => import("./why.js")],
  ["logs", () => import("./logs.js")],
  ["size", () => import("./size.js")],
  ["scale", () => import("./scale.js")],
  ["intake", () => import("./intake.js")],
  ["limits", () => import("./limits.js")],
]);

const asked = process.argv.slice(2);
const unknown = asked.find((name) => !BENCHMARKS.has(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${[...BENCHMARKS.keys()].join(", ")}.`);
  process.exit(2);
}

console.log(`Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0]?.model}`);
for (const [name, load] of BENCHMARKS) {
  if (asked.length > 0 && !asked.includes(name)) continue;
  console.log(`\n${name}`);
  await (await load()).run();
}
