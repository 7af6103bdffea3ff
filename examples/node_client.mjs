// A test in another language, with only `fetch`: node examples/node_client.mjs http://127.0.0.1:8082
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";

const controlUrl = process.argv[2] ?? "http://127.0.0.1:8082";
const token = process.env.MOCKSERVER_CONTROL_TOKEN;
const sandboxUrl = `${controlUrl}/sandboxes/node-${randomUUID()}`;

async function control(method, path, body) {
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(sandboxUrl + path, { method, headers, body: JSON.stringify(body) });
  const text = await response.text();
  // `fetch` does not throw on a 409, so without this a failed `verify` would pass.
  assert.ok(response.ok, `${method} ${path}: ${response.status} ${text}`);
  return text && JSON.parse(text);
}

// The code under test.
async function ask(url, key, query) {
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(`${url}/chat`, {
      method: "POST",
      headers: { "Content-Type": "application/json", Authorization: `Bearer ${key}` },
      body: JSON.stringify({ user: "anna", query }),
    });
    const reply = await response.json();
    if (response.ok) return reply.answer;
    if (reply.error.code !== "rate_limited" || attempt === 3) throw new Error(reply.error.code);
  }
}

const { evoai } = await control("PUT", "");
try {
  await control("POST", "/faults", { service: "evoai", on: "POST /v1/chat", error: "rate_limited", times: 2 });

  assert.equal(await ask(evoai.url, evoai.agent_key, "Как оформить возврат?"), "Возврат занимает 3 дня.");

  const { requests } = await control("GET", "/journal");
  assert.deepEqual(requests.map((request) => request.status), [429, 429, 200]);
  await control("GET", "/verify");
  console.log("ok");
} finally {
  await control("DELETE", "");
}
