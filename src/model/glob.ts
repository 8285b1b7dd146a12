import picomatch from "picomatch";
import { KnockonError } from "./errors.js";
import { linearPattern } from "./linear-pattern.js";

const LONGEST_GLOB = 10_000;
/** JavaScript's own matcher is much faster, and is used while it has at most this many ways to try. */
const MOST_WAYS = 200_000;

/** Up to what length a text has few enough ways of being cut among the glob's stars and alternatives. */
function longestSafeText(glob: string): number {
  if (/(?<!\\)\(|[\]}][+{]/.test(glob)) return 0;
  const stars = glob.match(/\*+/g)?.length ?? 0;
  const alternatives = glob.split("{").reduce((ways, group) => ways * group.split(",").length, 1);
  if (alternatives > MOST_WAYS) return 0;
  if (stars === 0) return Infinity;
  let length = 0;
  for (let ways = alternatives; ways <= MOST_WAYS && length < 4096; ways *= (length + stars) / length)
    length++;
  return length - 1;
}

/** picomatch's globs, in a time that no number of stars makes exponential. Every glob of a user's goes through here. */
export function compileGlob(glob: string, options: picomatch.PicomatchOptions): (text: string) => boolean {
  const refuse = (why: string): never => {
    const problem = `The glob ${glob.slice(0, 60)}${glob.length > 60 ? "…" : ""} ${why}.`;
    throw new KnockonError("bad-config", problem, "Write it as several simpler globs.");
  };
  if (glob.length > LONGEST_GLOB) refuse(`is over the limit of ${LONGEST_GLOB} characters`);
  if (glob === "") return () => false;
  const pattern = picomatch.makeRe(glob, options);
  const longest = longestSafeText(glob);
  const compile = (): ((text: string) => boolean) =>
    linearPattern(pattern.source, pattern.flags) ?? refuse("is too intricate to match");
  // At once where it is sure to be needed, so that a glob is refused by the scan that reads it.
  let slow = longest < 10 ? compile() : undefined;
  return (text) => {
    if (text.length <= longest) return pattern.test(text);
    slow ??= compile();
    return slow(text);
  };
}

/** Whether a path, with forward slashes, is or matches any of the globs. */
export function pathMatcher(
  globs: readonly string[],
  options: picomatch.PicomatchOptions,
): (path: string) => boolean {
  const matchers = globs.map((glob) => compileGlob(glob, options));
  return (path) => path !== "" && (globs.includes(path) || matchers.some((matches) => matches(path)));
}
