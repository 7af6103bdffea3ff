// The control API. The dashboard only reads.

const TOKEN = "mockserver-control-token";
const TIMEOUT_MS = 10_000;

export class TokenRequired extends Error {}
export class Unreachable extends Error {}
export class NotFound extends Error {}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
export const setToken = (token) => sessionStorage.setItem(TOKEN, token);

// A header is sent one byte to a character, and the server compares UTF-8.
const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

/** A path with a query, from which empty values are left out. */
export function withQuery(path, query = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  return given.size ? `${path}?${given}` : path;
}

export async function get(path, query) {
  const headers = hasToken() ? { Authorization: `Bearer ${asBytes(sessionStorage.getItem(TOKEN))}` } : {};
  const options = { headers, cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MS) };
  let response, body;
  try {
    response = await fetch(withQuery(path, query), options);
    body = await response.json();
  } catch {
    throw new Unreachable("The server does not answer, so this page may be out of date. Trying again.");
  }
  if (response.ok) return body;
  if (response.status === 401) throw new TokenRequired();
  throw new (response.status === 404 ? NotFound : Error)(body.mockserver_error.message);
}

export const sandboxPath = (name) => `/sandboxes/${encodeURIComponent(name)}`;

// What the server says of itself, filled in before the first page is drawn.
export const known = { server: null, services: {}, control: null };

export async function learnServer() {
  const [{ server, services }, control] = await Promise.all([get("/services"), get("/contracts/control")]);
  known.services = Object.fromEntries(services.map((service) => [service.name, service]));
  Object.assign(known, { server, control });
}

export const hasRestarted = async () => (await get("/services")).server !== known.server;

export const titleOf = (service) => known.services[service]?.title ?? service;

/** Whether the control contract says that this field of a sandbox must stay off the screen. */
export const isPassword = (service, field) =>
  known.control.components.schemas.Sandbox.properties[service].properties?.[field]?.format === "password";
