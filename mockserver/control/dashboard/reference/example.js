// Example values, and the curl line that sends them.

const BY_FORMAT = { uuid: "00000000-0000-4000-8000-000000000000", "date-time": "2026-01-01T00:00:00Z" };

/** A media type's or a parameter's own example, or else one that is made from its schema. */
export function exampleOf(holder, options) {
  const named = Object.values(holder.examples ?? {})[0]?.value;
  return holder.example ?? named ?? sample(holder.itemSchema ?? holder.schema ?? {}, holder.name, options);
}

/** With `isFull` it has the optional fields too, as a reply would. */
function sample(schema, name = "text", { isFull = false } = {}) {
  const given = [schema.examples?.[0], schema.example, schema.const, schema.default, schema.enum?.[0]];
  if (given.some((value) => value !== undefined)) return given.find((value) => value !== undefined);
  const inner = (part, key = name) => sample(part ?? {}, key, { isFull });
  const { oneOf, anyOf, allOf = [], ...own } = schema;
  const parts = [...allOf, ...(oneOf ?? anyOf ?? []).slice(0, 1)];
  if (parts.length) return inner(parts.reduce(merged, own));
  if (schema.contentSchema) return inner(schema.contentSchema);

  switch ([schema.type ?? (schema.properties ? "object" : "string")].flat().find((type) => type !== "null")) {
    case "string":
      return BY_FORMAT[schema.format] ?? name.padEnd(schema.minLength ?? 0, "x").slice(0, schema.maxLength);
    case "integer":
    case "number":
      return Math.min(schema.minimum ?? (schema.exclusiveMinimum ?? 0) + 1, schema.maximum ?? Infinity);
    case "boolean":
      return true;
    case "array":
      return [inner(schema.items)];
    case "object":
      return Object.fromEntries(fieldNames(schema, isFull).map((key) => [key, inner(schema.properties?.[key], key)]));
    default:
      return null;
  }
}

function fieldNames({ properties = {}, required = [], minProperties = 0 }, isFull) {
  const all = [...new Set([...required, ...Object.keys(properties)])];
  return isFull ? all : all.slice(0, Math.max(new Set(required).size, minProperties));
}

function merged(schema, part) {
  const properties = { ...schema.properties };
  for (const [name, each] of Object.entries(part.properties ?? {})) properties[name] = { ...properties[name], ...each };
  const required = [...(schema.required ?? []), ...(part.required ?? [])];
  return { ...schema, ...part, ...(Object.keys(properties).length ? { properties, required } : {}) };
}

const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

export function curlLine({ method, url, headers, requestBody }) {
  const words = [
    `curl ${method === "GET" ? "" : `-X ${method} `}${quoted(url)}`,
    ...headers.map((header) => `-H ${quoted(header)}`),
    ...bodyWords(requestBody),
  ];
  return words.join(" \\\n  ");
}

function bodyWords(requestBody) {
  const [type, media] = Object.entries(requestBody?.content ?? {})[0] ?? [];
  if (!type) return [];
  const body = exampleOf(media);
  if (type.includes("json")) return [`-H ${quoted(`Content-Type: ${type}`)}`, `-d ${quoted(JSON.stringify(body))}`];
  if (!type.includes("form")) return [`-H ${quoted(`Content-Type: ${type}`)}`, "--data-binary @example.txt"];
  return Object.entries(body).map(([name, value]) => {
    const { format, contentMediaType = "json" } = media.schema.properties?.[name] ?? {};
    if (format === "binary" || !contentMediaType.includes("json")) return `-F ${quoted(`${name}=@example.txt`)}`;
    const text = typeof value === "string" ? value : JSON.stringify(value);
    return `${type.startsWith("multipart/") ? "--form-string" : "--data-urlencode"} ${quoted(`${name}=${text}`)}`;
  });
}
