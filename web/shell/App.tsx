import { Component, type ReactNode, useEffect, useRef } from "react";
import type { AppView } from "../../src/model/app-links.js";
import { Empty, Failure } from "../ui/states.js";
import { AssetView } from "../views/asset/AssetView.js";
import { Incidents } from "../views/cause/Incidents.js";
import { IncidentView } from "../views/cause/IncidentView.js";
import { WhyView } from "../views/cause/WhyView.js";
import { Home } from "../views/Home.js";
import { HealthView } from "../views/health/HealthView.js";
import { ImpactView } from "../views/impact/ImpactView.js";
import { LineageView } from "../views/LineageView.js";
import { Plans } from "../views/plan/Plans.js";
import { PlanView } from "../views/plan/PlanView.js";
import { ErasureView } from "../views/privacy/ErasureView.js";
import { PrivacyView } from "../views/privacy/PrivacyView.js";
import { Scratchpad } from "../views/Scratchpad.js";
import { SearchView } from "../views/SearchView.js";
import { SignOffView } from "../views/SignOffView.js";
import { UnusedView } from "../views/UnusedView.js";
import { Header } from "./Header.js";
import { link, useRoute } from "./router.js";

const VIEWS: Partial<Record<AppView, () => ReactNode>> = {
  home: Home,
  search: SearchView,
  asset: AssetView,
  lineage: LineageView,
  impact: ImpactView,
  "sign-off": SignOffView,
  plans: Plans,
  plan: PlanView,
  why: WhyView,
  incidents: Incidents,
  incident: IncidentView,
  privacy: PrivacyView,
  erasure: ErasureView,
  health: HealthView,
  unused: UnusedView,
  sql: Scratchpad,
};

function NoSuchView(): ReactNode {
  return (
    <Empty title="There is no such page" level={1}>
      Search for what you need, or go to the <a href={link("home")}>home page</a>.
    </Empty>
  );
}

/** A view that fails to draw leaves the rest of the app standing. */
class Guard extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <Failure error={error} retry={() => location.reload()} /> : this.props.children;
  }
}

export function App(): ReactNode {
  const { view, parameters } = useRoute();
  const View = (Object.hasOwn(VIEWS, view) && VIEWS[view as AppView]) || NoSuchView;
  const page = `${view} ${parameters.id ?? ""}`;
  const main = useRef<HTMLElement>(null);
  const shown = useRef(page);
  useEffect(() => {
    // The link that had the focus is gone, and a keyboard would otherwise start again from the top.
    if (shown.current !== page) main.current?.focus({ preventScroll: true });
    shown.current = page;
  }, [page]);
  return (
    <>
      <Header view={view} />
      <main key={page} ref={main} tabIndex={-1}>
        <Guard>
          <View />
        </Guard>
      </main>
    </>
  );
}
