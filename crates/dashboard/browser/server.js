// A real `firn` on a port and a folder of its own.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const PROGRAM = process.env.FIRN_TEST_PROGRAM ?? fileURLToPath(new URL("../../../target/debug/firn", import.meta.url));
const PHONE =
  "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.6 Mobile/15E148 Safari/604.1";

/** `command` is `serve` or `demo`. With FIRN_TEST_URL and FIRN_TEST_KEY, it is that server instead. */
export async function startFirn(command, flags = []) {
  const { FIRN_TEST_URL, FIRN_TEST_KEY } = process.env;
  if (FIRN_TEST_URL) return { ...client(FIRN_TEST_URL, FIRN_TEST_KEY), stop() {} };

  const folder = await mkdtemp(join(tmpdir(), "firn-browser-"));
  const env = {
    FIRN_DATA_DIR: folder,
    FIRN_ADMIN_KEY: randomUUID(),
    FIRN_TRUSTED_PROXIES: "127.0.0.1",
    FIRN_COUNTRY_HEADER: "Country",
    FIRN_OUTBOUND_ALLOW: "127.0.0.1",
  };
  const child = spawn(PROGRAM, [command, "--listen", "127.0.0.1:0", ...flags], { env });
  const ended = once(child, "exit");
  let output = "";
  const base = await new Promise((resolve, reject) => {
    ended.then(() => reject(new Error(`firn ended before it was ready:\n${output}`)), reject);
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        output += text;
        const ready = output.match(/ is ready at (\S+)\n/);
        if (ready) resolve(ready[1]);
      });
    }
  });
  return {
    ...client(base, output.match(/#key=(\S+)/)?.[1] ?? env.FIRN_ADMIN_KEY),
    async stop() {
      child.kill();
      await ended;
      await rm(folder, { recursive: true, force: true });
    },
  };
}

function client(base, key) {
  async function api(method, path, json) {
    const headers = { Authorization: `Bearer ${key}`, "Content-Type": "application/json" };
    const response = await fetch(`${base}/api/v1/${path}`, { method, headers, body: json && JSON.stringify(json) });
    if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
    return response.status === 204 ? null : response.json();
  }
  return {
    base,
    key,
    api,
    shorten: (link) => api("POST", "links", { url: "https://example.com/", ...link }),
    /** As a person with a phone would, without following the redirect. */
    async visit(path, headers) {
      const response = await fetch(`${base}/${path}`, {
        redirect: "manual",
        headers: { "User-Agent": PHONE, ...headers },
      });
      await response.arrayBuffer();
      return response;
    },
  };
}
