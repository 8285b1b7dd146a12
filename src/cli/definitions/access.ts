import type { Commands } from "../define.js";

const commands = (): Promise<typeof import("../commands/access.js")> => import("../commands/access.js");

export function defineAccessCommands({ addOperation, group }: Commands): void {
  const token = group("token", "Make, list and revoke the API tokens of a server");
  token.addOperation("create <name>", "createToken", async () => (await commands()).createToken);
  token.addOperation("list", "tokens", async () => (await commands()).tokens);
  token.addOperation("revoke <id>", "revokeToken", async () => (await commands()).revokeToken);
  addOperation("whoami", "whoami", async () => (await commands()).whoami);
  addOperation("audit", "audit", async () => (await commands()).audit);
}
