import { resolve } from "node:path";
import * as z from "zod";
import { type Grant, MASKS, type Mask, NAMESPACE_PATTERN, ROLES, type Role } from "../../model/access.js";
import { appAddress } from "../../model/app-links.js";
import { parseDuration } from "../../model/duration.js";
import { KnockonError } from "../../model/errors.js";
import { SourceFile } from "../files/file.js";
import { duration } from "./duration.js";
import { checkedYaml } from "./parse.js";

/** A server's own file. It is not knockon.yml, which anyone who can open a pull request can edit. */
export interface AccessSettings {
  readonly publicUrl?: string;
  readonly oidc?: {
    readonly issuer: string;
    readonly clientId: string;
    readonly clientSecret?: string;
    readonly scopes: readonly string[];
    readonly groupsClaim: string;
    readonly trustEmail: boolean;
  };
  readonly loginSeconds: number;
  readonly grants: readonly (Grant & {
    readonly users?: readonly string[];
    readonly groups?: readonly string[];
  })[];
  readonly mask: Partial<Record<Role, readonly Mask[]>>;
  /** Each is for one minute on one server. */
  readonly limits: { readonly requests: number; readonly intake: number; readonly refusals: number };
  /** The addresses whose X-Forwarded-For is believed. */
  readonly proxies: readonly string[];
}

const words = z.array(z.string().min(1)).min(1);
const masks = z.array(z.enum(MASKS));
const rate = z.int().min(1).optional();
const SAFE_ISSUER = /^(https:\/\/|http:\/\/(127\.\d+\.\d+\.\d+|localhost|\[::1\])(:\d+)?(\/|$))/;

const schema = z.strictObject({
  public_url: z
    .string()
    .refine((text) => appAddress(text), "must be a plain HTTP URL, such as https://lineage.example.com")
    .optional(),
  oidc: z
    .strictObject({
      issuer: z
        .string()
        .refine((url) => URL.canParse(url) && SAFE_ISSUER.test(url), "must be an https:// URL"),
      client_id: z.string().min(1),
      scopes: words.optional(),
      groups_claim: z.string().min(1).optional(),
      trust_email: z.boolean().optional(),
      login_lasts: duration.optional(),
    })
    .optional(),
  grants: z
    .array(
      z
        .strictObject({
          users: words.optional(),
          groups: words.optional(),
          role: z.enum(ROLES),
          namespaces: z
            .array(z.string().refine((text) => NAMESPACE_PATTERN.test(text), "may have * only at its end"))
            .min(1)
            .optional(),
          mask: masks.optional(),
          owners: words.optional(),
        })
        .refine(({ users, groups }) => users ?? groups, "must have users or groups"),
    )
    .optional(),
  mask: z.strictObject({ viewer: masks, editor: masks }).partial().optional(),
  limits: z.strictObject({ requests: rate, intake: rate, refusals: rate }).optional(),
  proxies: z.array(z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()])).optional(),
});

/** With no file: tokens only, and the default limits. */
export function loadAccess(path: string | undefined, publicUrlGiven?: string): AccessSettings {
  const data = path === undefined ? {} : checkedYaml(new SourceFile(resolve(path)), schema).data;
  // One that failed to be written would otherwise lift every mask.
  if (path !== undefined && Object.keys(data).length === 0)
    throw new KnockonError("bad-config", `${path} is empty.`, "For tokens alone, give --auth in its place.");
  const { oidc, grants = [], mask = {}, limits, proxies = [] } = data;
  const publicUrl = publicUrlGiven ?? (data.public_url && appAddress(data.public_url));
  if (oidc && (!publicUrl || grants.length === 0)) {
    throw new KnockonError(
      "bad-config",
      `${path}: a login needs ${publicUrl ? "grants, or nobody gets in" : "an address to come back to"}.`,
      publicUrl ? "Give some group or user a role." : "Set public_url, or KNOCKON_PUBLIC_URL.",
    );
  }
  return {
    ...{ publicUrl, grants, mask, proxies },
    oidc: oidc && {
      issuer: oidc.issuer,
      clientId: oidc.client_id,
      clientSecret: process.env.KNOCKON_OIDC_SECRET || undefined,
      scopes: [...new Set(["openid", ...(oidc.scopes ?? ["email", "profile"])])],
      groupsClaim: oidc.groups_claim ?? "groups",
      trustEmail: oidc.trust_email ?? false,
    },
    loginSeconds: parseDuration(oidc?.login_lasts ?? "8h") ?? 0,
    limits: { requests: 1200, intake: 120_000, refusals: 60, ...limits },
  };
}
