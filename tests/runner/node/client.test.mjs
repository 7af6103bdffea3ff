import assert from "node:assert/strict";
import { test } from "node:test";

import { ask, createBase, deleteBase, findBases } from "./client.mjs";

test("finds the bases that it made", async () => {
  const names = ["zebra-a", "zebra-b", "zebra-c"];
  for (const name of names) await createBase(name);
  assert.deepEqual((await findBases("zebra")).sort(), names);
});

test("deletes a base", async () => {
  await assert.doesNotReject(deleteBase(await createBase("scratch")));
});

test("gets an answer", async () => {
  assert.ok((await ask("Как оформить возврат?")).length > 0);
});
