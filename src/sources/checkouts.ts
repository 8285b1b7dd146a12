import { homedir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { kindAt, pathWithin, withSlashes } from "./files/file.js";
import { isCheckout, nameRepository } from "./git/repository.js";

/**
 * Gives a file that is in no named project its identity: `github.com/acme/shop:models/a.sql` by its repository, and
 * only failing that by its location. Files in the store's own folder are `./models/a.sql`, in any checkout of the
 * repository that holds the store, so that a private store does not mind when a remote is added or renamed.
 */
export class Checkouts {
  /** The folders in which the checkouts that a scan has entered start, in that order. */
  readonly #entered = new Set<string>();
  readonly #tops = new Map<string, string | undefined>();
  readonly #names = new Map<string, string | undefined>();
  /** Whether the store is the `.knockon` of one project, to which all in its folder belongs, clones included. */
  readonly #ownsHome: boolean;

  constructor(
    private readonly home: string | undefined,
    private readonly byLocationOnly = false,
  ) {
    this.#ownsHome = home !== undefined && home !== homedir() && kindAt(join(home, ".knockon")) === "folder";
  }

  get entered(): string[] {
    return [...this.#entered];
  }

  enter(folder: string): void {
    const top = this.topAbove(folder);
    if (top !== undefined) this.#entered.add(top);
  }

  identify(path: string): string {
    const { home } = this;
    const isInHome = home !== undefined && pathWithin(home, path) !== undefined;
    const top = this.byLocationOnly || (isInHome && this.#ownsHome) ? undefined : this.topAbove(path);
    const homeTop = top === undefined || home === undefined ? undefined : this.topAbove(home);
    if (top === undefined || (isInHome && top === homeTop)) return this.byLocation(path);
    const name = this.nameAt(top);
    if (name === undefined || this.#isSecondCheckout(top, name)) return this.byLocation(path);

    const within = pathWithin(top, path) ?? "";
    const twin =
      homeTop !== undefined && this.nameAt(homeTop) === name ? resolve(homeTop, within) : undefined;
    const isTwinInHome = home !== undefined && twin !== undefined && pathWithin(home, twin) !== undefined;
    return isTwinInHome ? this.byLocation(twin) : `${name}:${within}`;
  }

  byLocation(path: string): string {
    const within = this.home === undefined ? undefined : pathWithin(this.home, path);
    return within === undefined ? withSlashes(path) : `./${within}`;
  }

  /** The path that an identity by location stands for on this machine. */
  locate(identity: string): string | undefined {
    if (isAbsolute(identity)) return resolve(identity);
    return this.home !== undefined && identity.startsWith("./") ? resolve(this.home, identity) : undefined;
  }

  /** The folder in which the checkout that holds this path starts. */
  topAbove(path: string): string | undefined {
    if (!this.#tops.has(path)) {
      const isRoot = dirname(path) === path;
      this.#tops.set(path, isCheckout(path) ? path : isRoot ? undefined : this.topAbove(dirname(path)));
    }
    return this.#tops.get(path);
  }

  nameAt(top: string): string | undefined {
    if (!this.#names.has(top)) this.#names.set(top, nameRepository(top));
    return this.#names.get(top);
  }

  /** Two checkouts of one repository in a single scan cannot both have its name, and both were asked for. */
  #isSecondCheckout(top: string, name: string): boolean {
    return this.#entered.has(top) && this.entered.find((other) => this.nameAt(other) === name) !== top;
  }
}
