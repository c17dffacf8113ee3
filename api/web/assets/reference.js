// The API's reference: Swagger UI, whose files the server takes from a crate.

/* global SwaggerUIBundle */

document.documentElement.classList.toggle("dark-mode", matchMedia("(prefers-color-scheme: dark)").matches);
// Without a validator it calls no other host.
SwaggerUIBundle({ url: "/openapi.json", dom_id: "main", deepLinking: true, validatorUrl: null });
