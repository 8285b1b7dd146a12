import type { LucideIcon } from "lucide-react";
import { type FormEvent, type ReactNode, useState } from "react";
import type { Inputs, Results } from "../../src/app/contract.js";
import { useAction, useCaller } from "../api/queries.js";
import type { Used } from "../api/routes.js";
import { remember, remembered } from "../shell/theme.js";
import { Dialog } from "./Dialog.js";
import { Refusal } from "./states.js";

const NAME_KEY = "knockon-name";

export interface Field {
  readonly label: string;
  readonly optional?: boolean;
  readonly choices?: readonly string[];
  readonly initial?: string;
}

/** The field for who is acting. Its last value is offered again. */
export const BY: Field = { label: "Your name" };

interface Props<Name extends Used, Key extends string> {
  readonly label: string;
  readonly title?: string;
  readonly icon?: LucideIcon;
  readonly look?: "primary" | "small";
  /** What doing it means. */
  readonly children?: ReactNode;
  readonly fields: Readonly<Record<Key, Field>>;
  readonly operation: Name;
  readonly input: (values: Record<Key, string>) => Inputs[Name];
  readonly onDone?: (result: Results[Name]) => void;
}

/** A button that asks for a few words, and then writes. */
export function ActionButton<Name extends Used, Key extends string>(props: Props<Name, Key>): ReactNode {
  const { label, title = label, icon: Icon, look = "", fields } = props;
  const [open, setOpen] = useState(false);
  const action = useAction(props.operation);
  const caller = useCaller();
  // The server takes who is acting from the credential, where there is one.
  const entries = Object.entries<Field>(fields).filter(([, field]) => field !== BY || !caller);
  const submit = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const values = Object.fromEntries(entries.map(([key]) => [key, String(form.get(key)).trim()]));
    for (const [key, field] of entries) if (field === BY) remember(NAME_KEY, values[key] ?? "");
    action.mutate(props.input(values as Record<Key, string>), {
      onSuccess(result) {
        setOpen(false);
        props.onDone?.(result);
      },
    });
  };
  const show = (): void => {
    action.reset();
    setOpen(true);
  };
  return (
    <>
      <button type="button" className={`button ${look}`} title={title} onClick={show}>
        {Icon && <Icon />}
        {label}
      </button>
      {open && (
        <Dialog title={title} onClose={() => setOpen(false)}>
          <form className="stack" onSubmit={submit}>
            {props.children && <p className="muted">{props.children}</p>}
            {entries.map(([key, field]) => (
              <FieldInput key={key} name={key} field={field} />
            ))}
            <Refusal error={action.error} />
            <div className="row end">
              <button type="button" className="button" onClick={() => setOpen(false)}>
                Cancel
              </button>
              <button type="submit" className="button primary" disabled={action.isPending}>
                {label}
              </button>
            </div>
          </form>
        </Dialog>
      )}
    </>
  );
}

function FieldInput({ name, field }: { name: string; field: Field }): ReactNode {
  const initial = field === BY ? remembered(NAME_KEY) : field.initial;
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: either branch is a control
    <label className="field">
      <span>
        {field.label} {field.optional && <span className="muted">(optional)</span>}
      </span>
      {field.choices ? (
        <select name={name} defaultValue={initial}>
          {field.choices.map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </select>
      ) : (
        <input name={name} required={!field.optional} autoComplete="off" defaultValue={initial} />
      )}
    </label>
  );
}
