type Meta = Readonly<Record<string, unknown>>;

/** The label of what was looked at and found not to be sensitive. */
export const PUBLIC = "public";

const SENSITIVE = /^(pii|spii|phi|pci|gdpr|hipaa|personal|sensitive|confidential|restricted|secret)$/;
const HARMLESS =
  /^(public|internal|open|none|no|false|0|low|unclassified|general|(non?|not)[ _-]?(pii|sensitive|personal))$/;
const NEGATION = /^(no|non|not|without)$/;
const SCALE = /^(data_)?(classifications?|sensitivity|confidentiality|privacy)(_level)?$/;
const FLAG = /^(?:is_|has_|contains_)?([a-z]+)(?:_data|_type|_category)?$/;

function wordsOf(name: string): string[] {
  return name
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^\p{L}\d]+/u)
    .filter(Boolean);
}

/** Any level that is not known to be harmless counts, since each company has its own. */
export function labelOfLevel(level: unknown): string | undefined {
  if (level === null || level === undefined || typeof level === "object") return undefined;
  const text = String(level).trim().toLowerCase();
  if (text === "") return undefined;
  if (text === "true") return "sensitive";
  return HARMLESS.test(text) ? PUBLIC : text;
}

/** `pii`, `contains_pii`, `PII.Email` and `classification=restricted` give labels; `non-pii` gives `public`. */
export function labelsOfTag(tag: string): string[] {
  const [, key = tag, value] = /^([^=:.]+)[=:.](.*)$/s.exec(tag) ?? [];
  const paired = value === undefined ? [] : labelsOfMeta({ [key]: value });
  if (paired.length > 0) return paired;
  const words = wordsOf(tag);
  const at = words.findIndex((word) => SENSITIVE.test(word));
  if (at < 0) return [];
  return NEGATION.test(words[at - 1] ?? "") || words[at + 1] === "free" ? [PUBLIC] : words.slice(at, at + 1);
}

export function labelsOfMeta(meta: Meta | undefined): string[] {
  return Object.entries(ownKeysOf(meta)).flatMap(([given, value]) => {
    const key = wordsOf(given).join("_");
    const levels = [value].flat().flatMap((level) => labelOfLevel(level) ?? []);
    if (SCALE.test(key)) return levels;
    const label = FLAG.exec(key)?.[1] ?? "";
    if (!SENSITIVE.test(label)) return [];
    return levels.map((level) => (level === PUBLIC ? PUBLIC : label));
  });
}

/** As given, such as `30d`. */
export function retentionOfMeta(meta: Meta | undefined): string | undefined {
  const { retention, retention_period: period, retention_days: days } = ownKeysOf(meta);
  const given = retention ?? period ?? (days === undefined || days === null ? undefined : `${days}d`);
  return given === undefined || given === null ? undefined : String(given);
}

/** dbt projects may keep our keys under `knockon`. */
function ownKeysOf(meta: Meta = {}): Meta {
  return typeof meta.knockon === "object" ? { ...meta, ...meta.knockon } : meta;
}

const SUGGESTIONS: readonly (readonly [label: string, ending: RegExp])[] = [
  [
    "pii",
    new RegExp(
      "(^| )(e ?mails?( address| addr)?|(tele|cell ?|mobile ?)?phone( number| no)?|mobile number|" +
        "(first|last|full|given|family|middle|maiden|sur) ?name|ssn|social security( number)?|" +
        "passport( number| no)?|national id|tax id|drivers? licen[cs]e( number)?|date of birth|birth ?(date|day)|dob|" +
        "ip address|(client|user|remote) ip|(street|home|postal|billing|shipping) address|address line|salary)$",
    ),
  ],
  ["pci", /(^| )((credit )?card (number|no)|cvv|cvc|iban|bank account( number)?)$/],
  ["phi", /(^| )(diagnosis( code)?|medical record( number)?|mrn)$/],
  ["secret", /(^| )(password|passwd|api key|(access|refresh) token)$/],
];
const ABOUT_A_VALUE = /(^| )(is|has|num|count|total|hashed|masked|via|by|send|allow|valid)( |$)/;

/** `customer_email` looks like personal data; `has_email` and `email_count` do not. */
export function suggestedLabel(column: string): string | undefined {
  const name = wordsOf(column)
    .join(" ")
    .replace(/ ?\d+$/, "");
  const label = SUGGESTIONS.find(([, ending]) => ending.test(name))?.[0];
  return label === undefined || ABOUT_A_VALUE.test(name) ? undefined : label;
}
