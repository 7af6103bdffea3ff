// A client of EvoAI that knows only its variables. FLAWS names the bugs to plant in it.
const has = (flaw) => (process.env.FLAWS ?? "").includes(flaw);

export class EvoAIError extends Error {}

async function send(method, path, body, key = process.env.EVOAI_KB_KEY) {
  const response = await fetch(process.env.EVOAI_URL + path, {
    method,
    headers: { Authorization: `Bearer ${key}`, ...(body && { "Content-Type": "application/json" }) },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(10_000),
  });
  if (!response.ok && !has("unchecked")) throw new EvoAIError(`${response.status}: ${await response.text()}`);
  return response;
}

async function json(...request) {
  const text = await (await send(...request)).text();
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new EvoAIError("the reply is not JSON", { cause });
  }
}

export async function findBases(keyword) {
  const names = [];
  for (let page = 1; ; page++) {
    const reply = await json("GET", `/knowledge-bases?${new URLSearchParams({ keyword, page, limit: 100 })}`);
    names.push(...reply.items.map((base) => base.name));
    if (!reply.has_more || has("first-page")) return names;
  }
}

export async function createBase(name) {
  try {
    return await json("POST", "/knowledge-bases", { name });
  } catch (error) {
    if (has("repeat") && !(error instanceof EvoAIError)) return json("POST", "/knowledge-bases", { name });
    throw error;
  }
}

export async function deleteBase(base) {
  try {
    await send("DELETE", `/knowledge-bases/${has("mistake") ? base.name : base.id}`);
  } catch (error) {
    if (!error.message.startsWith("404")) throw error; // it is gone already
  }
}

export async function ask(query) {
  return (await json("POST", "/chat", { user: "anna", query }, process.env.EVOAI_AGENT_KEY)).answer;
}
