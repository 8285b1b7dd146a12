import * as z from "zod";

const variable = z.string().min(1).optional();

/** The keys of a source that is a server. */
export const liveSourceKeys = {
  url: z
    .string()
    .min(1)
    .describe("A postgres:// or mysql:// database, or the https:// address of a Metabase."),
  password_env: variable.describe("The environment variable that holds the database's password."),
  api_key_env: variable.describe("The environment variable that holds Metabase's API key."),
};
