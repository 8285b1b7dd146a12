import type { UseQueryResult } from "@tanstack/react-query";
import { CloudOff, Inbox, KeyRound, Lock, type LucideIcon, SearchX, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { AppView } from "../../src/model/app-links.js";
import { ApiError, setToken } from "../api/client.js";
import { queries, useAnswer } from "../api/queries.js";
import { assetLink, link, useRoute } from "../shell/router.js";
import { MatchLabel } from "../shell/SearchBox.js";
import { Prose } from "./text.js";

const MOST_SUGGESTIONS = 6;

export function Loading(): ReactNode {
  return (
    <div className="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

interface EmptyProps {
  readonly title: string;
  readonly icon?: LucideIcon;
  readonly level?: 1 | 2;
  readonly children?: ReactNode;
}

export function Empty({ title, icon: Icon = Inbox, level = 2, children }: EmptyProps): ReactNode {
  const Heading = `h${level}` as const;
  return (
    <div className="empty">
      <Icon />
      <Heading>{title}</Heading>
      <div>{children}</div>
    </div>
  );
}

/** Draws an answer, or says that it is on its way, or why there is none. */
export function Loaded<Data>(props: {
  answer: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}): ReactNode {
  const { data, error, isFetching } = props.answer;
  if (error && !isFetching) return <Failure error={error} />;
  return data === undefined ? <Loading /> : props.children(data);
}

const askAgain = (): void => void queries.refetchQueries({ type: "active" });

export function Failure({ error, retry = askAgain }: { error: Error; retry?: () => void }): ReactNode {
  const { status = 500, code = "", fix = "" } = error instanceof ApiError ? error : {};
  if (status === 401) return <SignIn error={error} />;
  if (code === "unknown-asset" || code === "ambiguous-asset") return <MissingAsset error={error} fix={fix} />;
  const icon = { 0: CloudOff, 403: Lock }[status] ?? TriangleAlert;
  return (
    <div role="alert">
      <Empty icon={icon} title={error.message}>
        <p>
          <Prose text={fix} />
        </p>
        {(status === 0 || status === 429 || status >= 500) && (
          <button type="button" className="button primary" onClick={retry}>
            Try again
          </button>
        )}
      </Empty>
    </div>
  );
}

/** Why a write failed, beside its button. */
export function Refusal({ error }: { error: Error | null }): ReactNode {
  if (!error) return null;
  return (
    <p role="alert" className="notice bad">
      <Prose text={`${error.message} ${error instanceof ApiError ? error.fix : ""}`} />
    </p>
  );
}

function SignIn({ error }: { error: Error }): ReactNode {
  const hasLogin = error instanceof ApiError && error.code === "login-required";
  const signIn = (form: FormData): void => {
    setToken(String(form.get("token")).replace(/[^!-~]/g, ""));
    askAgain();
  };
  return (
    <Empty icon={KeyRound} title="Sign in">
      <p>{error.message}</p>
      {hasLogin && (
        <p>
          {/* The login comes back to this page. */}
          <a
            className="button primary"
            href={`auth/login?${new URLSearchParams({ to: location.hash })}`}
            onClick={() => setToken("")}
          >
            Sign in with your company account
          </a>
        </p>
      )}
      <form action={signIn} className="row">
        <input name="token" type="password" aria-label="API token" placeholder="API token" required />
        <button type="submit" className={hasLogin ? "button" : "button primary"}>
          {hasLogin ? "Use the token" : "Sign in"}
        </button>
      </form>
    </Empty>
  );
}

function MissingAsset({ error, fix }: { error: Error; fix: string }): ReactNode {
  const { view, parameters } = useRoute();
  const text = parameters.asset?.split("::").at(-1)?.trim();
  const near = useAnswer(
    "search",
    text ? { text, limit: MOST_SUGGESTIONS, asOf: parameters.asOf } : undefined,
  );
  const { matches = [], suggestions = [] } = near.data ?? {};
  return (
    <div role="alert">
      <Empty icon={SearchX} title={error.message}>
        {matches.length + suggestions.length > 0 ? (
          <p>The nearest are:</p>
        ) : (
          // The server's own advice for this case is a command line.
          <p>
            {fix.includes("knockon search") ? (
              "Nothing has a name like it. Try the search above."
            ) : (
              <Prose text={fix} />
            )}
          </p>
        )}
        <div className="list">
          {matches.map((match) => (
            <a
              key={assetLink("asset", match)}
              href={assetLink(view as AppView, match, { change: parameters.change })}
            >
              <MatchLabel match={match} />
            </a>
          ))}
          {suggestions.map((asset) => (
            <a key={asset} href={link(view as AppView, { ...parameters, asset })}>
              {asset}
            </a>
          ))}
        </div>
        {parameters.asOf && (
          <a className="button" href={link(view as AppView, { ...parameters, asOf: null })}>
            Look at the present
          </a>
        )}
      </Empty>
    </div>
  );
}
