// The lint generates them from openapi.json.

export * from "./generated/openapi.js";
export as namespace Api;
