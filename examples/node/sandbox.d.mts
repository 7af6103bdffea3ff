// The three lists of names are written by scripts/control-openapi.
export type Fault = "api_disabled" | "backend_refused" | "backend_unreachable" | "bad_client_trace_id" | "bad_gateway" |
  "bad_handshake" | "bad_protocol_version" | "bad_request_id" | "connection_refused" | "connection_reset" |
  "credits_exhausted" | "deadline_exceeded" | "document_limit_reached" | "empty_reply" | "internal_error" |
  "invalid_api_key" | "invalid_decision" | "invalid_envelope" | "invalid_flow" | "invalid_input" | "invalid_json" |
  "invalid_request" | "invalid_url" | "malformed_body" | "missing_state" | "node_failed" | "not_found" |
  "provider_disabled" | "provider_failed" | "rate_limited" | "storage_limit_reached" | "stream_cut" | "stream_error" |
  "stream_split" | "stream_stall" | "too_large" | "truncated_body" | "unauthorized" | "unknown_backend" |
  "unknown_capability" | "unknown_flow" | "unknown_transport" | "version_mismatch" | "websocket_drop";
export type Variation = "awkward_answer" | "awkward_text" | "backend_down" | "bad_gateway" | "bad_request" |
  "closed_connections" | "comment_lines" | "credits_exhausted" | "crlf_lines" | "cut_stream" | "document_limit_reached"
  | "dropped_websocket" | "empty_events" | "endless_indexing" | "error_frame" | "indexing_error" | "line_separator" |
  "long_frame" | "lost_conversation" | "lost_reply" | "merged_frames" | "never_answers" | "no_charset" |
  "optional_fields_absent" | "other_error_messages" | "outage" | "rate_limited" | "retry_after" | "short_pages" |
  "slow_indexing" | "split_frames" | "stays_rate_limited" | "stays_unavailable" | "stays_unreachable" |
  "stream_ends_early" | "truncated_body" | "unauthorized" | "unavailable" | "unknown_events" | "unknown_fields";
export type Refusal = "api_disabled" | "backend_refused" | "backend_unreachable" | "bad_client_trace_id" |
  "bad_handshake" | "bad_protocol_version" | "bad_request_id" | "credits_exhausted" | "deadline_exceeded" |
  "document_limit_reached" | "internal_error" | "invalid_api_key" | "invalid_decision" | "invalid_envelope" |
  "invalid_flow" | "invalid_input" | "invalid_json" | "invalid_request" | "invalid_url" | "method_not_allowed" |
  "missing_state" | "node_failed" | "not_found" | "provider_disabled" | "provider_failed" | "rate_limited" |
  "storage_limit_reached" | "too_large" | "unauthorized" | "unknown_backend" | "unknown_capability" | "unknown_flow" |
  "unknown_transport" | "version_mismatch";

/** An operationId, or a method and a path, such as "POST /v1/chat". */
type Target = { on?: string; optional?: boolean };

export interface FaultOptions extends Target {
  match?: { json?: unknown; form?: object; query?: object; headers?: object };
  times?: number;
  skip?: number;
  rate?: number;
  when?: "before" | "after";
  after_frames?: number;
  retry_after?: number;
}

export interface Request {
  method: string;
  path: string;
  query: string;
  headers: Record<string, string>;
  body: string;
  status: number | null;
  error: string | null;
}

export interface Service {
  url: string;
  fail(error: Fault | number, options?: FaultOptions): Promise<{ id: number }>;
  vary(name: Variation, options?: Target & { skip?: number }): Promise<{ id: number }>;
  expectRefusal(refusal: Refusal | number, options?: Target & { field?: string | string[] }): Promise<void>;
  calls(on?: string): Promise<Request[]>;
}

export interface Sandbox {
  evoai: Service & { agent_key: string; kb_key: string };
  jevalan: Service & { token: string | null };
  /** Any other operation of the control API, by its path below /sandboxes/NAME. */
  control<Reply = unknown>(method: string, path: string, json?: unknown): Promise<Reply>;
}

/** Makes a test that gets a new sandbox, and that fails if the sandbox's verdict has a problem. */
export function withSandbox<Context = any>(
  body: (sandbox: Sandbox, context: Context) => unknown,
  options?: { own_ports?: boolean },
): (context: Context) => Promise<void>;
