import type { Browser, Locator, Page, PageScreenshotOptions } from "playwright-core";
import { LARGEST_IMAGE_SIDE } from "../actions";
import type { EncodedImage, Operations } from "../protocol";
import { scrollPosition } from "./in-page";
import { WINDOW } from "./session";

/** Past this a page is mostly photographs, which JPEG holds in far less. */
const LARGEST_PNG = 600_000;
const TIMEOUT_MS = 15_000;

/** The window, the page from the scroll position on, or one element, cut to a size that a model's API takes. */
export async function photograph(page: Page, element: Locator | undefined, fullPage: boolean): Promise<EncodedImage> {
  await element?.scrollIntoViewIfNeeded();
  const box = await element?.boundingBox();
  if (!box && !fullPage) return capture(page, {});
  const { x, y, width, height } = box ?? { x: 0, y: 0, ...(page.viewportSize() ?? WINDOW), height: Infinity };
  const clip = {
    x,
    y: y + (await page.evaluate(scrollPosition)),
    width: Math.min(Math.floor(width), LARGEST_IMAGE_SIDE),
    height: Math.min(Math.floor(height), LARGEST_IMAGE_SIDE),
  };
  return capture(page, { fullPage: true, clip });
}

export async function shrink(browser: Browser, image: Parameters<Operations["shrink"]>[0]): Promise<EncodedImage> {
  const scale = Math.min(LARGEST_IMAGE_SIDE / Math.max(image.width, image.height), 1);
  const [width = 1, height = 1] = [image.width, image.height].map((side) => Math.max(Math.floor(side * scale), 1));
  const page = await browser.newPage({ viewport: { width, height } });
  try {
    const style = "position:fixed;inset:0;width:100%;height:100%;object-fit:contain";
    await page.setContent(`<img style="${style}" src="data:${image.mediaType};base64,${image.data}">`);
    await page.evaluate("document.images[0].decode()");
    return await capture(page, {});
  } finally {
    await page.close();
  }
}

async function capture(page: Page, options: PageScreenshotOptions): Promise<EncodedImage> {
  // Hiding the caret would rewrite the style of every field.
  const settings = { ...options, caret: "initial" as const, timeout: TIMEOUT_MS };
  const png = await page.screenshot(settings);
  if (png.length <= LARGEST_PNG) return { mediaType: "image/png", data: png.toString("base64") };
  const jpeg = await page.screenshot({ ...settings, type: "jpeg", quality: 75 });
  return { mediaType: "image/jpeg", data: jpeg.toString("base64") };
}
