import type { ReportRequest } from "../core/types/ReportRequest";

export interface ReportState extends ReportRequest {
  /** The stdin of each run. */
  input: string;
}

export const REPORT_DEFAULTS: ReportState = {
  levels: ["O0", "O2", "O3"],
  call: "",
  input: "",
  worksheet: false,
};
