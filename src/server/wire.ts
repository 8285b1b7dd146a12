import type { IngestRequest, Results, ScanUpload, SqlRequest } from "../app/contract.js";
import type { SurroundingsRequest } from "../app/gate/operations.js";
import type { CheckRecordRequest } from "../app/health/operations.js";
import type { PlanInputs } from "../app/plan/operations.js";
import type { ErrorReply } from "../app/remote.js";
import type { BatchReply } from "./intake.js";

/** Every type that crosses HTTP. `npm run wire` makes wire.schema.json from it. */
export interface Wire {
  readonly results: Results;
  readonly bodies: [
    SurroundingsRequest,
    CheckRecordRequest,
    SqlRequest,
    PlanInputs["planPrediction"],
    IngestRequest,
    ScanUpload,
  ];
  readonly replies: [ErrorReply, BatchReply];
}
