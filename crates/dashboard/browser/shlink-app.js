// Shlink's own web app, which shlink.spec.js bundles. Its server and key are given by the test.

import { ShlinkApiClient } from "@shlinkio/shlink-js-sdk";
import { FetchHttpClient } from "@shlinkio/shlink-js-sdk/fetch";
import { ShlinkWebComponent } from "@shlinkio/shlink-web-component";
import { createElement } from "react";
import { createRoot } from "react-dom/client";

const apiClient = new ShlinkApiClient(new FetchHttpClient(), window.server);
apiClient.health().then(({ version }) => {
  const app = createElement(ShlinkWebComponent, { apiClient, serverVersion: version });
  createRoot(document.body.appendChild(document.createElement("div"))).render(app);
});
