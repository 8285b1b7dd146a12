import type { FastifyInstance, FastifyRequest } from "fastify";
import type { Configuration } from "openid-client";
import type { AccessSettings, Callers } from "../../app/access/callers.js";
import { PUBLIC, SIGNED_IN } from "../../app/access/rules.js";
import type { Caller, Login } from "../../model/access.js";
import { KnockonError } from "../../model/errors.js";
import { withoutBlanks } from "../../model/knowledge/collections.js";
import { Cookie } from "./cookies.js";

type Site = AccessSettings & Required<Pick<AccessSettings, "oidc" | "publicUrl">>;

interface Desk {
  readonly callers: Callers;
  readonly session: Cookie;
  onLogin(request: FastifyRequest, caller: Caller): void;
}

const ATTEMPT_SECONDS = 600;
const LONGEST_ROUTE = 2000;
const PROVIDER_TIMEOUT_SECONDS = 10;

/** OpenID Connect's code flow with PKCE. The attempt is in a cookie and the login in the store, so any replica serves any step. */
export function addLoginRoutes(app: FastifyInstance, site: Site, { callers, session, onLogin }: Desk): void {
  const home = `${site.publicUrl.replace(/\/+$/, "")}/`;
  const callback = `${home}auth/callback`;
  const attempt = new Cookie("knockon-attempt", home);
  const config = { rule: { ...PUBLIC, audit: "login" as const }, action: "login" };
  let provider: Provider | undefined;

  app.get<{ Querystring: { to?: unknown } }>("/auth/login", { config }, async ({ query }, reply) => {
    const client = await import("openid-client");
    provider ??= await discover(site.oidc);
    const [state, nonce, verifier] = [
      client.randomState(),
      client.randomNonce(),
      client.randomPKCECodeVerifier(),
    ];
    // Only what follows the # is kept, so a login cannot lead to another site.
    const to = String(query.to ?? "").replace(/^#/, "");
    const kept = new URLSearchParams({ state, nonce, verifier, to: to.length < LONGEST_ROUTE ? to : "" });
    attempt.set(reply, String(kept), ATTEMPT_SECONDS);
    const address = client.buildAuthorizationUrl(provider[0], {
      ...{ redirect_uri: callback, scope: site.oidc.scopes.join(" "), state, nonce },
      code_challenge: await client.calculatePKCECodeChallenge(verifier),
      code_challenge_method: "S256",
    });
    return reply.header("cache-control", "no-store").redirect(address.href);
  });

  app.get("/auth/callback", { config }, async (request, reply) => {
    const kept = new URLSearchParams(attempt.read(request));
    attempt.clear(reply.header("cache-control", "no-store"));
    provider ??= await discover(site.oidc);
    const address = new URL(callback + new URL(request.url, home).search);
    const { secret, caller } = await callers.logIn(await personAt(address, kept, provider, site));
    onLogin(request, caller);
    session.set(reply, secret, site.loginSeconds);
    const target = new URL(home);
    target.hash = kept.get("to") ?? "";
    return reply.redirect(target.href);
  });

  const leaving = { rule: { ...SIGNED_IN, audit: "login" as const }, action: "logout" };
  app.post("/auth/logout", { config: leaving }, async (request, reply) => {
    await callers.logOut(session.read(request) ?? "");
    session.clear(reply);
    return {};
  });
}

/** The same provider, with each way of sending the client's secret that it offers. The first is tried first. */
type Provider = readonly [Configuration, ...Configuration[]];

/** On first use, so that intake does not depend on the provider. */
async function discover({ issuer, clientId, clientSecret }: Site["oidc"]): Promise<Provider> {
  const client = await import("openid-client");
  // The settings allow plain HTTP only on loopback.
  const execute = [client.enableNonRepudiationChecks];
  if (issuer.startsWith("http:")) execute.push(client.allowInsecureRequests);
  const options = { execute, timeout: PROVIDER_TIMEOUT_SECONDS };
  const discoverWith = (method: ReturnType<typeof client.None>): Promise<Configuration> =>
    client.discovery(new URL(issuer), clientId, undefined, method, options);
  try {
    if (!clientSecret) return [await discoverWith(client.None())];
    const basic = await discoverWith(client.ClientSecretBasic(clientSecret));
    const methods = basic.serverMetadata().token_endpoint_auth_methods_supported ?? [];
    if (!methods.includes("client_secret_post")) return [basic];
    // Basic percent-encodes the client's id, and Google is reported not to decode it.
    const post = await discoverWith(client.ClientSecretPost(clientSecret));
    return methods.includes("client_secret_basic") ? [post, basic] : [post];
  } catch (cause) {
    const problem = `The login provider at ${issuer} did not answer as one (${reasonOf(cause)}).`;
    throw new KnockonError("provider-unavailable", problem, "Try again, or check oidc.issuer.", { cause });
  }
}

/** Some providers offer both ways, and hold each client to the one that it registered. */
function refusesClient(error: unknown): boolean {
  const { status, error: code } = error as { status?: unknown; error?: unknown };
  return status === 401 || code === "invalid_client";
}

async function personAt(
  address: URL,
  kept: URLSearchParams,
  [provider, fallback]: Provider,
  { oidc }: Site,
): Promise<Omit<Login, "id" | "expiresAt">> {
  const client = await import("openid-client");
  const [expectedState, expectedNonce, pkceCodeVerifier] = ["state", "nonce", "verifier"].map(
    (key) => kept.get(key) || undefined,
  );
  try {
    if (!expectedState || !expectedNonce || !pkceCodeVerifier)
      throw new Error("it was not started in this browser, or took too long");
    const checks = { expectedState, expectedNonce, pkceCodeVerifier, idTokenExpected: true };
    const tokens = await client.authorizationCodeGrant(provider, address, checks).catch((error: unknown) => {
      if (!fallback || !refusesClient(error)) throw error;
      return client.authorizationCodeGrant(fallback, address, checks);
    });
    const signed = tokens.claims();
    if (!signed) throw new Error("there was no ID token");
    const lacksSome = signed.email === undefined || signed[oidc.groupsClaim] === undefined;
    const more =
      lacksSome && provider.serverMetadata().userinfo_endpoint
        ? await client.fetchUserInfo(provider, tokens.access_token, signed.sub)
        : undefined;
    const { email, email_verified: verified } = signed.email === undefined && more ? more : signed;
    const isTrusted = verified === true || verified === "true" || (verified === undefined && oidc.trustEmail);
    const groups = [signed[oidc.groupsClaim] ?? more?.[oidc.groupsClaim]].flat();
    return withoutBlanks({
      subject: signed.sub,
      email: typeof email === "string" && email.includes("@") && isTrusted ? email.toLowerCase() : undefined,
      groups: groups.filter((group) => typeof group === "string"),
    });
  } catch (cause) {
    const problem = `The login failed: ${reasonOf(cause)}.`;
    throw new KnockonError("login-failed", problem, "Open knockon and sign in again.", { cause });
  }
}

function reasonOf(cause: unknown): string {
  const { error, message } = cause as { error?: unknown; message?: unknown };
  return String(error ?? message).slice(0, 200);
}
