// mockserver run -- node --test, or mockserver run -- npx vitest run
import assert from "node:assert/strict";

import { ask } from "./client.mjs";
import { withSandbox } from "./sandbox.mjs";

const { test } = await import(process.env.VITEST ? "vitest" : "node:test");

test("it tries again after a 429", withSandbox(async ({ evoai }) => {
  await evoai.fail("rate_limited", { on: "POST /v1/chat", times: 2 });

  assert.equal(await ask(evoai.url, evoai.agent_key, "Как оформить возврат?"), "Возврат занимает 3 дня.");
  assert.deepEqual((await evoai.calls()).map((request) => request.status), [429, 429, 200]);
}));

test("it reports a wrong key", withSandbox(async ({ evoai }) => {
  await evoai.expectRefusal("invalid_api_key");

  await assert.rejects(ask(evoai.url, "wrong", "Привет"), /401/);
}));
