// `npm run speed [LINKS]`: how long the list takes to show with 1,000 links, and with many more.

import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "@playwright/test";
import config from "../playwright.config.js";
import { startFirn } from "./server.js";

const SIZES = [1000, Number(process.argv[2] ?? 2_000_000)];
const VIEWS = { "the list": "", "a tag": "?tag=tag7", "a common word": "?q=spring", "one old code": "?q=c500x" };
const RUNS = 9;

function* file(links) {
  yield "code,url,title,tags\n";
  const row = (n) => `c${n}x,https://example.com/page/${n},${n % 10 ? "Autumn" : "Spring"} offer,tag${n % 20}\n`;
  for (let first = 0; first < links; first += 1000) {
    yield Array.from({ length: Math.min(1000, links - first) }, (_, n) => row(first + n)).join("");
  }
}

/** Runs in the page: notes when the first row has its click total. */
function watch() {
  new MutationObserver(() => {
    if (document.querySelector(".clicks .unit")) window.shownAt ??= performance.now();
  }).observe(document, { childList: true, subtree: true });
}

async function fill(firn, links) {
  const path = join(folder, `${links}.csv`);
  await writeFile(path, file(links));
  const page = await browser.newPage();
  page.setDefaultTimeout(1_800_000);
  await page.addInitScript(watch);
  await page.goto(`${firn.base}/app/import`);
  await page.getByLabel("API key").fill(firn.key);
  await page.keyboard.press("Enter");
  await page.getByLabel("Drop a file here").setInputFiles(path);
  await page.getByRole("button", { name: /^Import \d/ }).click();
  console.log(await page.getByRole("heading", { name: /^Imported/ }).textContent());
  return page;
}

const folder = await mkdtemp(join(tmpdir(), "firn-speed-"));
const browser = await chromium.launch(config.use.launchOptions);
const servers = await Promise.all(SIZES.map(() => startFirn("serve")));
try {
  const pages = await Promise.all(servers.map((firn, n) => fill(firn, SIZES[n])));
  for (const [name, query] of Object.entries(VIEWS)) {
    const times = SIZES.map(() => []);
    // In turns, so that other work on the machine weighs on both alike.
    for (let run = 0; run < RUNS; run++) {
      for (const [n, page] of pages.entries()) {
        await page.goto(`${servers[n].base}/app/${query}`);
        times[n].push(await (await page.waitForFunction(() => window.shownAt)).jsonValue());
      }
    }
    const [few, many] = times.map((some) => some.sort((a, b) => a - b)[RUNS >> 1]);
    console.log(
      `${name}: ${few.toFixed()} ms, and ${many.toFixed()} ms with ${SIZES[1]} links (${(many / few).toFixed(2)}×)`,
    );
  }
} finally {
  await browser.close();
  await Promise.all([...servers.map((firn) => firn.stop()), rm(folder, { recursive: true })]);
}
