/** These also end keys that have no separators, such as `PGPASSWORD`. */
const SECRET_ENDING =
  "password|passwd|passphrase|passcode|secret|token|credentials?|apikey|accesskey|privatekey";
/** Too short to be told from the end of another word, as in `bypass`. */
const SECRET_WORD = "pwd|pass|sig|signature|sas|auth|authorization|cookie|salt|jwt|pepper";
/** A key of any other kind, such as a partition key, is no secret. */
const KINDS_OF_KEY =
  "api|access|secret|private|account|shared|master|symmetric|encryption|decryption|crypto|signing|license|" +
  "client|app|auth|subscription|storage|sas|sse|ssl|tls|ssh|hmac|aes|fernet|session|service|admin";
/** Hadoop puts the account after the setting's name: `fs.azure.account.key.shop.dfs.core.windows.net`. */
const SECRET_INSIDE = "_azure_(?:account_key|sas)_|_client_secret_|_jaas_config$|_auth_user_info$";

const SECRET_KEY = new RegExp(
  `(?:${SECRET_ENDING}|_(?:${SECRET_WORD})|_(?:${KINDS_OF_KEY})_?key|_access_key_id|_key_?file_(?:json|dict))` +
    `(?:_?(?:\\d+|value|string|text|base64|b64|pem|hash|json))?$|${SECRET_INSIDE}`,
);

/**
 * Whether a setting, parameter, header or variable of this name holds a secret: `password`, `AWS_SECRET_ACCESS_KEY`,
 * `fs.s3a.secret.key`, `sasToken`. The end of the name decides, so `token_count` and `password_file` do not.
 */
export function isSecretKey(key: string): boolean {
  if (!SECRET_KEY_HINT.test(key)) return false;
  const words = key.replace(/([a-z\d])([A-Z])/g, "$1_$2").replace(/[^A-Za-z\d]+/g, "_");
  return SECRET_KEY.test(`_${words.toLowerCase()}`.replace(/_$/, ""));
}

/** Matches every key that `isSecretKey` accepts, and some more. It lets most text be passed over in one search. */
export const SECRET_KEY_HINT =
  /pass|pwd|secret|token|credential|key|sig|sas|auth|cookie|salt|jwt|pepper|jaas/i;
