// Text from the wire, made readable.

const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s{}[\],:"]+/g;
const ENCODED_LETTER = /%[0-7][0-9a-f]|%[c-f][0-9a-f](%[89ab][0-9a-f]){1,3}/gi;
const MAX_INDENT = 30;
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}]/u;

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const firstLine = (text) => text.split("\n", 1)[0];

export function shownSize(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 999_500 ? `${+(bytes / 1000).toPrecision(3)} kB` : `${+(bytes / 1e6).toPrecision(3)} MB`;
}

export const shownDuration = (ms) => (ms < 999.5 ? `${+ms.toPrecision(3)} ms` : `${+(ms / 1000).toPrecision(3)} s`);

/** Whether a text, which may be JSON or percent-encoded, holds every word of a search. */
export function holdsWords(text, search) {
  const readable = `${text}\n${decodedUrl(unescaped(text.replaceAll("\\\\", "\\")))}`.toLowerCase();
  return search.toLowerCase().split(/\s+/).every((word) => readable.includes(word));
}

/** By default `%2F` and its like stay as they are, since a slash would mean something else. */
export const decodedUrl = (text, decode = decodeURI) =>
  text.replace(ENCODED_LETTER, (bytes) => {
    try {
      return INVISIBLE.test(decode(bytes)) ? bytes : decode(bytes);
    } catch {
      return bytes; // it is not UTF-8
    }
  });

export const targetOf = ({ path, query }) => decodedUrl(query ? `${path}?${query}` : path);

/** An escaped backslash is matched so that a "u" after it is left alone. */
const unescaped = (text) =>
  text.replace(/\\\\|(\\u[0-9a-f]{4})+/gi, (run, isEscape) => {
    const letters = isEscape && !run.includes("U") && JSON.parse(`"${run}"`);
    return letters && !INVISIBLE.test(letters) ? JSON.stringify(letters).slice(1, -1) : run;
  });

export function readableBody(body, type = "") {
  if (isJson(body)) return indented(body);
  return type.includes("x-www-form-urlencoded") ? decodedUrl(body) : unescaped(body);
}

function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** Works on the text, since parsing would hide repeated keys and round large numbers. */
function indented(json) {
  let depth = 0;
  const lineBreak = () => `\n${"  ".repeat(Math.min(depth, MAX_INDENT))}`;
  const written = json.match(JSON_TOKEN).map((token) => {
    if (token === "{" || token === "[") {
      depth += 1;
      return token + lineBreak();
    }
    if (token === "}" || token === "]") {
      depth -= 1;
      return lineBreak() + token;
    }
    if (token === ",") return token + lineBreak();
    return token === ":" ? ": " : unescaped(token);
  });
  return written.join("");
}
