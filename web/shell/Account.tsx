import { LogOut, UserRound } from "lucide-react";
import { type ReactNode, useState } from "react";
import { timeText } from "../../src/report/words.js";
import { signOut } from "../api/client.js";
import { useCaller } from "../api/queries.js";
import { Dialog } from "../ui/Dialog.js";
import { Refusal } from "../ui/states.js";

export function Account(): ReactNode {
  const caller = useCaller();
  const [open, setOpen] = useState(false);
  const [error, setError] = useState<Error | null>(null);
  if (!caller) return null;
  const { name, role, namespaces, mask = [], owners = [], expiresAt } = caller;
  const facts = {
    Role: role,
    Namespaces: namespaces?.join(", ") ?? "all",
    Masked: mask.includes("columns") ? "SQL and sensitive column names" : mask.length > 0 && "SQL",
    "Signs off for": owners.join(", "),
    Until: expiresAt && timeText(expiresAt),
  };
  // A reload leaves nothing of this person's answers in the page.
  const leave = (): void => void signOut(caller).then(() => location.reload(), setError);
  return (
    <>
      <button
        type="button"
        className="button quiet"
        title={`Signed in as ${name}`}
        aria-label={`Signed in as ${name}`}
        onClick={() => setOpen(true)}
      >
        <UserRound />
      </button>
      {open && (
        <Dialog title={name} onClose={() => setOpen(false)}>
          <div className="stack">
            <dl className="facts">
              {Object.entries(facts).map(
                ([term, value]) =>
                  value && (
                    <div key={term}>
                      <dt>{term}</dt>
                      <dd>{value}</dd>
                    </div>
                  ),
              )}
            </dl>
            <Refusal error={error} />
            <div className="row end">
              <button type="button" className="button" onClick={leave}>
                <LogOut />
                Sign out
              </button>
            </div>
          </div>
        </Dialog>
      )}
    </>
  );
}
