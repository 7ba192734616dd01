// Does in headless Chromium what a person does when a client sends them to connect: signs in, and allows.
//
//   node person.ts URL
//
//   PASSWORD     signs in as `ada` with it; without it, through the identity provider
//   CREDENTIAL   their own credential, entered at consent
//   CHROMIUM     the browser's program
//   SCREENSHOTS  a folder for a picture of each of the gateway's pages

import assert from "node:assert";
import { chromium } from "playwright-core";

const { PASSWORD, CREDENTIAL, CHROMIUM, SCREENSHOTS } = process.env;

export async function connectAsPerson(url: string): Promise<void> {
  const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
  const page = await browser.newPage({ viewport: { width: 420, height: 820 } });
  page.setDefaultTimeout(60_000);
  // The provider's sample pages ask for a font.
  await page.route((address) => !["127.0.0.1", "localhost"].includes(address.hostname), (route) => route.abort());
  const violations: string[] = [];
  page.on("console", (message) => {
    if (message.text().includes("Content Security Policy")) violations.push(message.text());
  });
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const picture = async (name: string) => SCREENSHOTS && page.screenshot({ path: `${SCREENSHOTS}/${name}.png` });
  const atGateway = async () => (await page.title()).endsWith("Gatewright");

  await page.goto(url);
  const gatewayAsks = await atGateway();
  if (gatewayAsks) await picture("sign-in");
  if (PASSWORD) {
    await page.getByLabel("Name").fill("ada");
    await page.getByLabel("Password").fill(PASSWORD);
    await page.keyboard.press("Enter");
  } else {
    if (gatewayAsks) await page.getByRole("link", { name: "Sign in with" }).click();
    await page.locator("[name=login]").fill("dee");
    await page.locator("[name=password]").fill("any");
    await button("Sign-in").click();
    await button("Continue").click();
  }
  if (gatewayAsks) {
    await button("Allow").waitFor();
    if (CREDENTIAL) await page.getByLabel("Your credential").fill(CREDENTIAL);
    await picture("consent");
    await button("Allow").click();
  }
  await page.waitForURL((address) => address.searchParams.has("code"));
  await browser.close();
  assert.deepEqual(violations, []);
}

if (import.meta.main) await connectAsPerson(process.argv[2]);
