// Example values, and the curl line that sends them.

const BY_FORMAT = { uuid: "00000000-0000-4000-8000-000000000000", "date-time": "2026-01-01T00:00:00Z" };
const ID = /(^|_)id$|Id$/;

const isPlain = (value) => value !== undefined && typeof value !== "object";

/** A media type's or a parameter's own example, or else one that is made from its schema. */
export function exampleOf(holder, options) {
  const named = Object.values(holder.examples ?? {})[0]?.value;
  return holder.example ?? named ?? sample(holder.itemSchema ?? holder.schema ?? {}, holder.name, options);
}

/**
 * A body that the fake takes, where a vendor's example names inputs, files and ids of the vendor's own account.
 * It has the required fields, an upload or a list that may not be empty, and the example's plain values but for ids.
 */
function plainBody(schema, example, name = "text") {
  const whole = flattened(schema);
  if (whole.type === "array") return [plainBody(whole.items ?? {}, example?.[0], name)];
  if (whole.type !== "object" && !whole.properties) {
    return [whole.format ? undefined : example, sample(whole, name), name].find(isPlain);
  }
  const [fields, given] = [whole.properties ?? {}, example ?? whole.example ?? whole.examples?.[0] ?? {}];
  const isSubject = (key) => fields[key].format === "binary" || fields[key].minItems > 0;
  const isWanted = (key) => isSubject(key) || (isPlain([given[key]].flat()[0]) && !ID.test(key));
  const names = new Set([...fieldNames(whole, false), ...Object.keys(fields).filter(isWanted)]);
  return Object.fromEntries([...names].map((key) => [key, plainBody(fields[key] ?? {}, given[key], key)]));
}

/** With `isFull` it has the optional fields too, as a reply would. */
function sample(schema, name = "text", { isFull = false } = {}) {
  const given = [schema.examples?.[0], schema.example, schema.const, schema.default, schema.enum?.[0]];
  if (given.some((value) => value !== undefined)) return given.find((value) => value !== undefined);
  const inner = (part, key = name) => sample(part ?? {}, key, { isFull });
  if (schema.allOf ?? schema.oneOf ?? schema.anyOf) return inner(flattened(schema));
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

/** A schema with its `allOf` and its first alternative merged in. */
function flattened({ oneOf, anyOf, allOf = [], ...own }) {
  return [...allOf, ...(oneOf ?? anyOf ?? []).slice(0, 1)].map(flattened).reduce(merged, own);
}

function merged(schema, part) {
  const properties = { ...schema.properties };
  for (const [name, each] of Object.entries(part.properties ?? {})) properties[name] = { ...properties[name], ...each };
  const required = [...(schema.required ?? []), ...(part.required ?? [])];
  return { ...schema, ...part, ...(Object.keys(properties).length ? { properties, required } : {}) };
}

const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

export function curlLine({ method, url, headers, requestBody, isVendors }) {
  const words = [
    `curl ${method === "GET" ? "" : `-X ${method} `}${quoted(url)}`,
    ...headers.map((header) => `-H ${quoted(header)}`),
    ...bodyWords(requestBody, isVendors),
  ];
  return words.join(" \\\n  ");
}

function bodyWords(requestBody, isVendors) {
  const [type, media] = Object.entries(requestBody?.content ?? {})[0] ?? [];
  if (!type) return [];
  const body = isVendors ? plainBody(media.schema ?? {}, exampleOf(media)) : exampleOf(media);
  if (type.includes("json")) return [`-H ${quoted(`Content-Type: ${type}`)}`, `-d ${quoted(JSON.stringify(body))}`];
  if (!type.includes("form")) return [`-H ${quoted(`Content-Type: ${type}`)}`, "--data-binary @example.txt"];
  return Object.entries(body).map(([name, value]) => {
    const { format, contentMediaType = "json" } = media.schema.properties?.[name] ?? {};
    if (format === "binary" || !contentMediaType.includes("json")) return `-F ${quoted(`${name}=@example.txt`)}`;
    const text = typeof value === "string" ? value : JSON.stringify(value);
    return `${type.startsWith("multipart/") ? "--form-string" : "--data-urlencode"} ${quoted(`${name}=${text}`)}`;
  });
}
