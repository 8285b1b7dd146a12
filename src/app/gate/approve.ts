import { userInfo } from "node:os";
import { withSignOffs } from "../../analysis/gate/sign-off.js";
import type { Check } from "../../analysis/gate/types.js";
import { KnockonError } from "../../model/errors.js";
import { gitText } from "../../sources/git/git.js";
import { needed, text } from "../common-parameters.js";
import type { Call } from "../contract.js";
import { checkInput } from "../parameters.js";
import { check } from "./check.js";
import type { Approval, ApproveOptions } from "./operations.js";

const PARAMETERS = {
  ...Object.fromEntries(
    ["base", "path", "dialect", "digest", "owner", "by"].map((name) => [name, text(name)]),
  ),
  reason: needed("why the change is acceptable, with --reason"),
};

export async function approve(call: Call, cwd: string, options: ApproveOptions): Promise<Approval> {
  checkInput(PARAMETERS, options ?? {});
  const { base, path, dialect, reason } = options;
  const checked = base === undefined ? undefined : await check(call, cwd, { base, path, dialect });
  const digest = options.digest ?? checked?.digest;
  if (checked && digest !== checked.digest) {
    const problem = `The impact is no longer ${digest}: it is now ${checked.digest}.`;
    throw new KnockonError("impact-changed", problem, "Run `knockon check`, and review it again.");
  }
  const owner = checked ? ownerAsked(checked, options.owner) : options.owner;
  if (digest === undefined || owner === undefined || !/^[0-9a-f]{20}$/.test(digest)) {
    const fix = "Give --base, or else --owner and the --digest that `knockon check` printed.";
    throw new KnockonError("bad-option", "It is not clear what is approved, or for whom.", fix);
  }
  const by = options.by ?? (await whoIsThis(cwd));
  const signOff = await call("signOff", {
    digest,
    owner,
    by,
    at: new Date().toISOString(),
    reason,
    via: "command",
  });
  return checked ? { signOff, check: withSignOffs(checked, [signOff]) } : { signOff };
}

function ownerAsked({ approvers, awaiting, concerns }: Check, given: string | undefined): string {
  const asked = approvers.map(({ owner }) => owner);
  const [only] = awaiting.length > 0 ? awaiting : asked;
  if (only === undefined) {
    throw concerns.some(({ level }) => level === "block")
      ? new KnockonError(
          "no-approver",
          "What blocks this change has no owner who could sign it off.",
          "Merge an `owner` or `policy.approvers` into the base's knockon.yml first.",
        )
      : new KnockonError("nothing-to-approve", "This change needs no sign-off.", "Merge it as it is.");
  }
  if (given === undefined) {
    if ((awaiting.length || asked.length) === 1) return only;
    const choices = (awaiting.length > 0 ? awaiting : asked).join(", ");
    throw new KnockonError(
      "bad-option",
      "Several owners could sign off this change.",
      `Give --owner with one of: ${choices}.`,
    );
  }
  const owner =
    asked.find((each) => each === given) ?? asked.find((each) => each.toLowerCase() === given.toLowerCase());
  if (owner !== undefined) return owner;
  throw new KnockonError(
    "not-an-owner",
    `${given} owns nothing that this change affects.`,
    `Give one of: ${asked.join(", ")}.`,
  );
}

async function whoIsThis(cwd: string): Promise<string> {
  try {
    return (await gitText(cwd, "config", "user.email").catch(() => "")) || userInfo().username;
  } catch (cause) {
    throw new KnockonError("bad-option", "It is not known who you are.", "Say so with --by.", { cause });
  }
}
