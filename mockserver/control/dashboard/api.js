// The control API. The dashboard only reads.

const TOKEN = "mockserver-control-token";

export class TokenRequired extends Error {}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const setToken = (token) => sessionStorage.setItem(TOKEN, token);

export async function get(path) {
  const headers = hasToken() ? { Authorization: `Bearer ${sessionStorage.getItem(TOKEN)}` } : {};
  const response = await fetch(path, { headers, cache: "no-store", signal: AbortSignal.timeout(10_000) }).catch(() => {
    throw new Error("The server does not answer, so this page may be out of date. Trying again.");
  });
  if (response.status === 401) throw new TokenRequired();
  const body = await response.json();
  if (!response.ok) throw new Error(body.mockserver_error.message);
  return body;
}
