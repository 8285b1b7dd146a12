import { Background, ReactFlow, ReactFlowProvider, useReactFlow, ViewportPortal } from "@xyflow/react";
import { ImageDown, Maximize, Minus, Plus } from "lucide-react";
import { type FocusEvent, type ReactNode, useLayoutEffect, useMemo, useRef, useState } from "react";
import { adjust, useRoute } from "../shell/router.js";
import { Actions, type BoxActions, BoxNode, type BoxNodeType } from "./BoxNode.js";
import type { Diagram } from "./diagram.js";
import { type CodeSource, EdgePanel } from "./EdgePanel.js";
import { REVEALED_AT_ONCE } from "./fold.js";
import { saveImage } from "./image.js";
import { Legend, Lines } from "./Lines.js";
import { type PlacedBox, place } from "./layout.js";
import { FoldPanel, TablePanel } from "./panels.js";
import { type Focus, sceneOf, type Unfolding } from "./scene.js";
import { READABLE_ZOOM, viewportFor } from "./viewport.js";

const NODE_TYPES = { box: BoxNode };
const LEAST_ZOOM = 0.1;
/** The width of styles/graph.css's panel, with its margins. */
const PANEL_WIDTH = 484;
const ROOM_BESIDE_PANEL = 190;

interface Props {
  readonly diagram: Diagram;
  /** Keep it stable between renders: the layout is redone when it changes. */
  readonly focus: Focus;
  /** The name of an exported image. */
  readonly name: string;
  readonly rootsOpen?: boolean;
  readonly code: CodeSource;
  readonly onColumn?: BoxActions["chooseColumn"];
  /** Shown over the top of the graph. */
  readonly children?: ReactNode;
}

export function Canvas(props: Props): ReactNode {
  return (
    <ReactFlowProvider>
      <Drawing {...props} />
    </ReactFlowProvider>
  );
}

function Drawing({ diagram, focus, name, rootsOpen, code, onColumn, children }: Props): ReactNode {
  const flow = useReactFlow();
  const frame = useRef<HTMLElement>(null);
  const [unfolding, setUnfolding] = useState<Unfolding>(() => ({
    opened: new Map(rootsOpen ? diagram.roots.map((id) => [id, "some"]) : []),
    revealed: new Map(),
  }));
  const picture = useMemo(() => place(sceneOf(diagram, focus, unfolding)), [diagram, focus, unfolding]);
  const nodes = useMemo(
    () =>
      picture.boxes.map((box): BoxNodeType => {
        const { id, x, y, width, height } = box;
        return { id, type: "box", position: { x, y }, width, height, data: { box } };
      }),
    [picture],
  );

  const [isReady, setReady] = useState(false);
  /** The box that was just opened or closed, which must stay under the pointer. */
  const anchor = useRef<PlacedBox>(undefined);
  const fit = (leastZoom: number): void => {
    if (frame.current)
      void flow.setViewport(viewportFor(picture, frame.current.getBoundingClientRect(), leastZoom));
  };
  useLayoutEffect(() => {
    if (!isReady) return;
    const before = anchor.current;
    const after = picture.boxes.find(({ id }) => id === before?.id);
    anchor.current = undefined;
    if (!before || !after) return fit(READABLE_ZOOM);
    const { x, y, zoom } = flow.getViewport();
    void flow.setViewport({ x: x + (before.x - after.x) * zoom, y: y + (before.y - after.y) * zoom, zoom });
  }, [picture, isReady]);

  const { inspect } = useRoute().parameters;
  const inspected = picture.boxes.find(({ id }) => id === inspect);
  const line = picture.lines.find(({ id }) => id === inspect);
  const close = (): void => adjust({ inspect: null });
  const subjectX = line?.end.x ?? inspected?.x;
  useLayoutEffect(() => {
    // The panel must not cover what it explains.
    const free = (frame.current?.clientWidth ?? 0) - PANEL_WIDTH - ROOM_BESIDE_PANEL;
    const { x, y, zoom } = flow.getViewport();
    if (!isReady || subjectX === undefined || free < ROOM_BESIDE_PANEL) return;
    void flow.setViewport({ x: Math.min(x, free - subjectX * zoom), y, zoom });
  }, [subjectX, isReady, flow]);
  const actions: BoxActions = {
    inspect: ({ id }) => adjust({ inspect: id }),
    open(box, how) {
      const opened = new Map(unfolding.opened);
      if (how) opened.set(box.id, how);
      else opened.delete(box.id);
      anchor.current = box;
      setUnfolding({ ...unfolding, opened });
    },
    chooseColumn: onColumn,
  };
  const reveal = ({ id, fold }: PlacedBox): void => {
    const revealed = new Map(unfolding.revealed);
    anchor.current = picture.boxes.find((box) => box.id === fold?.parent.id);
    setUnfolding({ ...unfolding, revealed: revealed.set(id, (revealed.get(id) ?? 0) + REVEALED_AT_ONCE) });
  };
  const bringIntoView = ({ target }: FocusEvent): void => {
    if (!frame.current || !target.matches(".react-flow__viewport :focus-visible")) return;
    const [inner, outer] = [target.getBoundingClientRect(), frame.current.getBoundingClientRect()];
    if (
      inner.left >= outer.left &&
      inner.right <= outer.right &&
      inner.top >= outer.top &&
      inner.bottom <= outer.bottom
    )
      return;
    const { x, y, zoom } = flow.getViewport();
    const dx = (outer.left + outer.right - inner.left - inner.right) / 2;
    void flow.setViewport({
      x: x + dx,
      y: y + (outer.top + outer.bottom - inner.top - inner.bottom) / 2,
      zoom,
    });
  };

  return (
    <section ref={frame} className="canvas" aria-label="Graph" aria-busy={!isReady} onFocus={bringIntoView}>
      <Actions value={actions}>
        <ReactFlow
          nodes={nodes}
          nodeTypes={NODE_TYPES}
          minZoom={LEAST_ZOOM}
          maxZoom={1.6}
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          elementsSelectable={false}
          zoomOnDoubleClick={false}
          panActivationKeyCode={null}
          deleteKeyCode={null}
          disableKeyboardA11y
          panOnScroll
          onInit={() => setReady(true)}
        >
          <Background gap={20} />
          <ViewportPortal>
            <Lines lines={picture.lines} chosen={inspect} onChoose={({ id }) => adjust({ inspect: id })} />
          </ViewportPortal>
        </ReactFlow>
      </Actions>
      <div className="canvas-top">{children}</div>
      <div className="canvas-bottom">
        <div className="tools">
          <Tool label="Zoom in" onClick={() => flow.zoomIn()} icon={<Plus />} />
          <Tool label="Zoom out" onClick={() => flow.zoomOut()} icon={<Minus />} />
          <Tool label="Fit to view" onClick={() => fit(LEAST_ZOOM)} icon={<Maximize />} />
          <Tool
            label="Save as PNG"
            onClick={() => saveImage(picture, name, "png")}
            icon={
              <>
                <ImageDown /> PNG
              </>
            }
          />
          <Tool label="Save as SVG" onClick={() => saveImage(picture, name, "svg")} icon="SVG" />
        </div>
        <Legend />
      </div>
      {line?.ends && (
        <EdgePanel
          key={line.id}
          {...line.ends}
          code={line.ends.to.isReader ? "none" : code}
          onClose={close}
        />
      )}
      {inspected?.table && <TablePanel key={inspected.id} table={inspected.table} onClose={close} />}
      {inspected?.fold && (
        <FoldPanel fold={inspected.fold} onReveal={() => reveal(inspected)} onClose={close} />
      )}
    </section>
  );
}

function Tool({ label, icon, onClick }: { label: string; icon: ReactNode; onClick: () => void }): ReactNode {
  return (
    <button type="button" aria-label={label} title={label} onClick={onClick}>
      {icon}
    </button>
  );
}
