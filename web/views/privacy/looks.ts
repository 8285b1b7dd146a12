import { CircleHelp, Eye, Funnel, Hash, Sigma } from "lucide-react";
import type { Exposure } from "../../../src/model/lineage.js";
import type { Look } from "../../ui/badges.js";

export const EXPOSURE_LOOKS: Record<Exposure, Look> = {
  readable: { word: "readable", tone: "bad", icon: Eye, meaning: "The values can be read here" },
  unknown: { word: "unknown", tone: "doubt", icon: CircleHelp, meaning: "It may be readable" },
  hashed: { word: "hashed", tone: "warn", icon: Hash, meaning: "Still one value for each person" },
  aggregated: { word: "aggregated", tone: "good", icon: Sigma, meaning: "Only counts or sums survive" },
  influence: { word: "influence", tone: "info", icon: Funnel, meaning: "It only filters, joins or decides" },
};
