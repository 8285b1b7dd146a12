import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";
import { onTestFinished } from "vitest";

export const CLIENT_SECRET = "a-secret-for-this-test";

const ACCOUNTS = {
  seller: { email: "Seller@example.com", email_verified: true, groups: ["shop"] },
  unverified: { email: "admin@example.com", email_verified: false, groups: [] },
  outsider: { email: "outsider@example.org", email_verified: true, groups: ["other"] },
};

export async function listening(handler) {
  const server = createServer(handler);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/**
 * A real OpenID provider on loopback. Its login page asks only for an account's name.
 * It offers `methods` for the client's secret, refuses the one named `refused`, and adds each one used to `used`.
 */
export async function startProvider(
  callback: string,
  { methods = ["basic", "post"], refused = "", used = [] } = {},
) {
  let provider = null;
  const issuer = await listening(async (request, response) => {
    if (request.url === "/token") {
      used.push(request.headers.authorization ? "basic" : "post");
      if (used.at(-1) === refused)
        return response
          .writeHead(401, { "content-type": "application/json" })
          .end('{"error":"invalid_client"}');
    }
    if (!request.url.startsWith("/interaction/")) return provider.callback()(request, response);
    if (request.method === "GET") {
      const page =
        '<link rel="icon" href="data:,"><form method="post"><input name="account" aria-label="Account"></form>';
      return response.setHeader("content-type", "text/html").end(page);
    }
    const accountId = new URLSearchParams(await text(request)).get("account");
    const grant = new provider.Grant({ accountId, clientId: "knockon" });
    grant.addOIDCScope("openid email profile");
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return provider.interactionFinished(request, response, result);
  });
  provider = new Provider(issuer, {
    clients: [
      {
        client_id: "knockon",
        client_secret: CLIENT_SECRET,
        redirect_uris: [callback],
        token_endpoint_auth_method: `client_secret_${methods[0]}`,
      },
    ],
    clientAuthMethods: methods.map((method) => `client_secret_${method}`),
    claims: { email: ["email", "email_verified"], profile: ["groups"] },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...ACCOUNTS[sub] }) }),
    features: { devInteractions: { enabled: false } },
    jwks: {
      keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })],
    },
    cookies: { keys: ["a-key-for-this-test"] },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
  });
  return issuer;
}
