// It stands for your code, and knows nothing of mockserver.
export async function ask(url, key, query) {
  for (let attempt = 1; ; attempt++) {
    const response = await fetch(`${url}/chat`, {
      method: "POST",
      headers: { "Content-Type": "application/json", Authorization: `Bearer ${key}` },
      body: JSON.stringify({ user: "anna", query }),
    });
    if (response.ok) return (await response.json()).answer;
    const reply = await response.text();
    if (!reply.includes('"rate_limited"') || attempt === 3) throw new Error(`${response.status}: ${reply}`);
  }
}
