import { X } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef } from "react";

interface Props {
  readonly title: string;
  /** With no heading. */
  readonly bare?: boolean;
  readonly onClose: () => void;
  readonly children: ReactNode;
}

export function Dialog({ title, bare, onClose, children }: Props): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("input, textarea")?.focus();
    // Closing, unlike removing, gives the focus back to what opened it.
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      aria-label={title}
      className={bare ? "bare" : undefined}
      onClose={onClose}
      onPointerDown={(event) => event.target === ref.current && onClose()}
    >
      <div>
        {!bare && <PanelHeading title={title} onClose={onClose} />}
        {children}
      </div>
    </dialog>
  );
}

export function PanelHeading({ title, onClose }: { title: string; onClose: () => void }): ReactNode {
  return (
    <div className="row">
      <h2 className="grow">{title}</h2>
      <button type="button" className="button quiet" aria-label="Close" onClick={onClose}>
        <X />
      </button>
    </div>
  );
}
