// A JSON Schema as nested lists of fields.

import { el, prose } from "../dom.js";

const BOUNDS = {
  const: "always",
  enum: "one of",
  default: "default",
  minimum: "≥",
  exclusiveMinimum: ">",
  maximum: "≤",
  exclusiveMaximum: "<",
  minLength: "length ≥",
  maxLength: "length ≤",
  minItems: "items ≥",
  maxItems: "items ≤",
  minProperties: "keys ≥",
  maxProperties: "keys ≤",
  pattern: "matches",
};
const COMBINATIONS = { oneOf: "one of", anyOf: "any of", allOf: "all of" };

export function schemaView(schema = {}) {
  const fields = fieldsOf(schema);
  return el("div.schema", (!fields.length || schema.description) && el("p", facts(schema)), fieldList(fields));
}

export const fieldList = (fields) => fields.length > 0 && el("ul.fields", fields.map(fieldView));

function fieldView({ name, schema, required, place }) {
  const line = [el("code.name", name), required && el("span.required", "required"), facts(schema, place)];
  const inner = fieldList(fieldsOf(schema));
  return el("li", inner ? el("details", el("summary", line), inner) : line);
}

function facts(schema, place) {
  const ofItems = boundsOf(schema.items ?? {}).map((bound) => `each: ${bound}`);
  const words = [place && `in ${place}`, typeOf(schema), ...boundsOf(schema), ...ofItems];
  return [el("span.type", words.filter(Boolean).join(" · ")), el("span", prose(schema.description))];
}

function boundsOf(schema) {
  const show = (key, value) => (key === "pattern" ? value : key === "enum" ? value.join(", ") : JSON.stringify(value));
  const keys = Object.keys(BOUNDS).filter((key) => schema[key] !== undefined);
  return keys.map((key) => `${BOUNDS[key]} ${show(key, schema[key])}`);
}

function typeOf(schema) {
  const named = (type) => (type === "array" && schema.items?.type ? `array of ${typeOf(schema.items)}` : type);
  const declared = schema.type ?? (schema.oneOf ?? schema.anyOf ?? []).flatMap((part) => part.type ?? []);
  const types = [...new Set([declared].flat())].map(named).join(" or ");
  const isFree = Object.keys(schema).every((key) => key === "description");
  return isFree ? "any value" : schema.format ? `${types} (${schema.format})` : types;
}

function fieldsOf(schema) {
  const { properties = {}, required = [], additionalProperties, items, contentSchema } = schema;
  return [
    ...Object.entries(properties).map(([name, part]) => ({ name, schema: part, required: required.includes(name) })),
    ...(typeof additionalProperties === "object" ? [{ name: "(any key)", schema: additionalProperties }] : []),
    ...[items, contentSchema].filter(Boolean).flatMap(fieldsOf),
    ...(schema.if ? [{ name: "(if)", schema: schema.if }, { name: "(then)", schema: schema.then ?? {} }] : []),
    ...Object.entries(COMBINATIONS).flatMap(([key, label]) =>
      (schema[key] ?? []).map((part, index) => ({ name: `(${label}: ${tagOf(part) ?? index + 1})`, schema: part })),
    ),
  ];
}

/** What tells one alternative from the others, such as an event's type. */
function tagOf(schema) {
  const tags = Object.values((schema.if ?? schema).properties ?? {}).map((part) => part.const);
  return schema.title ?? tags.find((tag) => typeof tag === "string");
}
