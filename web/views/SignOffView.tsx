import type { ReactNode } from "react";
import { useAnswer } from "../api/queries.js";
import { useRoute } from "../shell/router.js";
import { Card, List, Page } from "../ui/layout.js";
import { Loaded } from "../ui/states.js";
import { Time } from "../ui/text.js";
import { OwnerSignOff } from "./impact/SignOff.js";

/** Where a pull request's comment sends an owner. The check itself is in that comment, and not in the store. */
export function SignOffView(): ReactNode {
  const { digest = "", owner } = useRoute().parameters;
  const answer = useAnswer("signOffs", { digest });
  return (
    <Page
      title="Sign off a change"
      note={
        <>
          Make sure that the check which you read ends in the digest <code>{digest}</code>.
        </>
      }
    >
      <Loaded answer={answer}>
        {(given) => (
          <Card
            title={owner ? `For ${owner}` : "Sign-offs"}
            actions={
              owner && (
                <OwnerSignOff owner={owner} digest={digest} given={given}>
                  This is the same as <code>knockon approve</code>. It counts when the check next runs against
                  this server, and lapses if the change or its impact differs by then.
                </OwnerSignOff>
              )
            }
          >
            {given.length === 0 && <p className="card-body muted">Nobody has signed off here yet.</p>}
            <List items={given}>
              {({ by, owner: signedFor, at, reason }) => (
                <>
                  <span className="grow">
                    <span className="name">{by}</span> for {signedFor}
                    <span className="reason">{reason}</span>
                  </span>
                  <span className="muted small">
                    <Time at={at} />
                  </span>
                </>
              )}
            </List>
          </Card>
        )}
      </Loaded>
    </Page>
  );
}
