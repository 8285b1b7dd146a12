import { forbidden } from "../../model/access.js";

/** These members, and a refusal for any other: what is added to an interface later is closed until it is listed. */
export function only<Whole extends object>(members: Partial<Whole>): Whole {
  const refuse = (): never => {
    throw forbidden("This needs a whole view, and your access is restricted.");
  };
  return new Proxy(members, {
    // A promise asks for `then` of whatever it is resolved with.
    get: (target, key) => (key in target || key === "then" ? Reflect.get(target, key) : refuse()),
  }) as Whole;
}
