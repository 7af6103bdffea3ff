// A sandbox for each test, for node:test and Vitest. Copy this file, and sandbox.d.mts for its types.
import { randomUUID } from "node:crypto";

export function withSandbox(body, options = {}) {
  return async (context) => {
    const title = (context?.task ?? context)?.name ?? "";
    const name = `${randomUUID().slice(0, 8)}-${title.replace(/[^\w.]+/g, "-")}`.slice(0, 64);
    const control = (method, path, json) => send(method, `/sandboxes/${name}${path}`, json);
    const { evoai, jevalan } = await control("PUT", "", options);
    const sandbox = {
      control,
      evoai: { ...evoai, ...service("evoai", control) },
      jevalan: { ...jevalan, ...service("jevalan", control) },
    };
    try {
      await body(sandbox, context);
      await control("GET", "/verify");
    } finally {
      await control("DELETE", "");
    }
  };
}

function service(service, control) {
  return {
    fail: (error, options) => control("POST", "/faults", { service, error, ...options }),
    vary: (variation, options) => control("POST", "/variations", { service, variation, ...options }),
    expectRefusal: (refusal, options) => control("POST", "/expected-refusals", { service, refusal, ...options }),
    calls: async (on) => (await control("POST", "/journal/search", { match: { service, on }, limit: 10000 })).requests,
  };
}

async function send(method, path, json) {
  const { MOCKSERVER_URL: url, MOCKSERVER_CONTROL_TOKEN: token } = process.env;
  if (!url) throw new Error("MOCKSERVER_URL is not set; run the tests as: mockserver run -- npm test");
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(url.replace(/\/$/, "") + path, { method, headers, body: JSON.stringify(json) });
  const reply = response.status === 204 ? undefined : await response.json();
  // `fetch` does not throw on a 409, so without this a failed verdict would pass.
  if (!response.ok) throw new Error(reply.mockserver_error.message);
  return reply;
}
