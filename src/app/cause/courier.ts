import type { Deliveries } from "../../analysis/cause/incident-types.js";
import { ensure } from "../../model/knowledge/collections.js";
import { type Notifications, notificationsOf } from "../../sources/config/notifications.js";
import { Workspace } from "../../sources/workspace.js";
import type { Store } from "../../store/store.js";
import { publicUrlOfEnvironment } from "../public-url.js";
import type { Project } from "../questions.js";
import { ANSWER_WITHIN_MS, send } from "./webhook.js";

/** Far longer than an attempt, so that only a process that died loses its hold. */
const HOLD_MS = 12 * ANSWER_WITHIN_MS;
const FIRST_RETRY_MS = 2000;
const LONGEST_WAIT_MS = 3_600_000;
const ROUND_MS = 1000;

/** Only ever from the file on this machine: nothing that was sent to the store can name an address. */
export async function notificationSettings({
  cwd,
  store: { home },
}: Project): Promise<Notifications & { readonly appUrl?: string }> {
  const workspace = new Workspace({ cwd, home });
  const config =
    (await workspace.loadConfigAbove(workspace.cwd)) ??
    (home === undefined ? undefined : await workspace.loadConfigAbove(home));
  return {
    ...(config?.notifications ?? notificationsOf()),
    appUrl: publicUrlOfEnvironment() ?? config?.publicUrl,
  };
}

const couriers = new WeakMap<Store, Courier>();

export function courierOf(project: Project): Courier {
  return ensure(couriers, project.store, () => new Courier(project));
}

/** Sends what waits in the store. A delivery is claimed before it is sent, so several processes send it once. */
class Courier {
  readonly #underWay = new Set<Promise<unknown>>();
  #report: (error: unknown) => void = () => {};

  constructor(private readonly project: Project) {}

  /** Starts on all that is due, and does not wait. What goes wrong here stays in the store for the next round. */
  wake(): void {
    this.#track(this.#round(false));
  }

  /** Tries everything once, whether or not it is due. */
  async flush(): Promise<Deliveries> {
    const { incidents } = this.project.store;
    const before = await incidents.undelivered();
    const tried = new Set<string>();
    const wasBusy = this.#underWay.size > 0;
    await Promise.all(this.#underWay);
    if (wasBusy) {
      const attempts = new Map(before.map((each) => [each.id, each.attempts]));
      for (const each of await incidents.undelivered())
        if (each.attempts !== attempts.get(each.id)) tried.add(each.id);
    }
    await this.#round(true, tried);
    const ids = new Set(before.map(({ id }) => id));
    const after = (await incidents.deliveriesOf(before.map(({ incident }) => incident))).filter(({ id }) =>
      ids.has(id),
    );
    return {
      delivered: after.filter(({ deliveredAt }) => deliveredAt),
      waiting: after.filter(({ deliveredAt }) => !deliveredAt),
    };
  }

  /** For a server. Returns how to stop. */
  keepDelivering(report: (error: unknown) => void): () => void {
    let last = "";
    this.#report = (error) => {
      if (String(error) !== last) report(error);
      last = String(error);
    };
    const timer = setInterval(() => this.wake(), ROUND_MS).unref();
    return () => clearInterval(timer);
  }

  #track(work: Promise<unknown>): void {
    const tracked = this.project.store
      .keepOpenFor(work)
      .catch((error: unknown) => this.#report(error))
      .finally(() => this.#underWay.delete(tracked));
    this.#underWay.add(tracked);
  }

  async #round(all: boolean, skipped: ReadonlySet<string> = new Set()): Promise<void> {
    const { incidents } = this.project.store;
    const now = new Date().toISOString();
    const due = (await incidents.undelivered()).filter(
      ({ id, nextAttemptAt = "" }) => !skipped.has(id) && (all || nextAttemptAt <= now),
    );
    if (due.length === 0) return;
    const { webhooks, appUrl } = await notificationSettings(this.project);
    const claimed = await incidents.claim(due, Date.now() + HOLD_MS);
    // Side by side, so that a dead address holds up no other.
    await Promise.all(
      claimed.map(async (delivery) => {
        const incident = await incidents.get(delivery.incident);
        const webhook = webhooks.find(({ name }) => name === delivery.webhook);
        const failure = incident && (await send(webhook, delivery, incident, appUrl));
        const { lastError: _, nextAttemptAt: __, ...rest } = delivery;
        const attempts = delivery.attempts + 1;
        if (!failure) return incidents.release({ ...rest, attempts, deliveredAt: new Date().toISOString() });
        const wait = Math.min(
          Math.max(FIRST_RETRY_MS * 2 ** delivery.attempts, failure.waitMs ?? 0),
          LONGEST_WAIT_MS,
        );
        const nextAttemptAt = new Date(Date.now() + wait).toISOString();
        return incidents.release({ ...rest, attempts, nextAttemptAt, lastError: failure.reason });
      }),
    );
  }
}
