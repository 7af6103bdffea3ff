// A view is named by the address, as in `#/sandbox/job-7/requests?text=chat&open=12`.

import { withQuery } from "./api.js";
import { decodedUrl } from "./text.js";

let followed; // the address of the view that is shown

export function followAddress() {
  followed = location.hash;
  const [path, ...query] = location.hash.split("?");
  const [, kind, ...parts] = path.split("/").map((part) => decodedUrl(part, decodeURIComponent));
  return { kind, parts, query: Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

export const linkTo = (parts, query) => withQuery(`#/${parts.map(encodeURIComponent).join("/")}`, query);

/** Notes a change within a view, such as its filter, without adding a step to the browser's history. */
export function amendAddress(link) {
  if (location.hash !== followed || link === followed) return; // a link that was just clicked must not be undone
  history.replaceState(null, "", link);
  followed = location.hash;
}

/** Asks for a refresh at once, as when the reader has changed a filter. */
export const refreshNow = () => dispatchEvent(new Event("refresh"));
