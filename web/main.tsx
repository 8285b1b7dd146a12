import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { queries } from "./api/queries.js";
import { App } from "./shell/App.js";
import { applyStoredTheme } from "./shell/theme.js";
import { embeddedReport, Report } from "./views/Report.js";
import "./styles/index.css";

applyStoredTheme();
const report = embeddedReport();
createRoot(document.getElementById("app") ?? document.body).render(
  <QueryClientProvider client={queries}>{report ? <Report {...report} /> : <App />}</QueryClientProvider>,
);
