import { imageSize } from "image-size";
import { LARGEST_IMAGE_SIDE } from "../../browser/actions";
import { BrowserBroke } from "../../browser/remote";
import { oneLine } from "../../domain/text";
import { errorReply, type Image, type ToolReply } from "../agent";
import type { ToolContext } from ".";

/** A request holds every earlier image, and the API refuses one of more than 100 images or 32 MB. */
const MOST_IMAGES = 80;
const MOST_BYTES_IN_ALL = 18_000_000;
const LARGEST_SENT = 2_000_000;
const LARGEST_READ = 30_000_000;

/** Each kind with the bytes that close a whole file. The API would refuse the whole request over one that is cut short. */
const KINDS: Record<string, { mediaType: Image["mediaType"]; ending: string }> = {
  png: { mediaType: "image/png", ending: "IEND" },
  jpg: { mediaType: "image/jpeg", ending: "\xff\xd9" },
  gif: { mediaType: "image/gif", ending: ";" },
  webp: { mediaType: "image/webp", ending: "" },
};

export function isImagePath(path: string): boolean {
  return /\.(png|jpe?g|gif|webp)$/i.test(path);
}

/** Shows an image as the sandbox holds it now, so one that a command has just made can be read too. */
export async function readImage(path: string, context: ToolContext): Promise<ToolReply> {
  const bytes = await context.sandbox.readFile(path, LARGEST_READ + 1);
  if (!bytes) return errorReply(`There is no file ${path} in the work, or among those that your commands made.`);
  if (bytes.length > LARGEST_READ) return errorReply(`${path} is over ${LARGEST_READ / 1e6} MB; make a smaller copy.`);
  const image = identify(bytes);
  if (!image) return errorReply(`${path} (${bytes.length} bytes) is not a whole PNG, JPEG, GIF or WebP image.`);
  const { mediaType, width, height } = image;
  if (Math.max(width, height) <= LARGEST_IMAGE_SIDE && bytes.length <= LARGEST_SENT)
    return showImage(path, { mediaType, bytes }, [], context, ` is ${width}x${height} and`);

  const small = await context.browser?.("shrink", { ...image, data: bytes.toString("base64") }).catch((error) => {
    if (!(error instanceof BrowserBroke)) throw error;
  });
  if (!small) {
    return errorReply(
      `${path} (${width}x${height}, ${bytes.length} bytes) could not be scaled down. Make a copy in $SCRATCH of at most ${LARGEST_IMAGE_SIDE} pixels a side and ${LARGEST_SENT / 1e6} MB.`,
    );
  }
  const shrunk = { mediaType: small.mediaType, bytes: Buffer.from(small.data, "base64") };
  return showImage(path, shrunk, [], context, ` is ${width}x${height}, was scaled down, and`);
}

/** The one way in which an image gets into the ledger: under a name of its own, once the model has really received it. */
export function showImage(wanted: string, image: Image, steps: string[], context: ToolContext, about = ""): ToolReply {
  const { images, attachments, ledger } = context;
  const total = [...images.values()].reduce((sum, size) => sum + size, image.bytes.length);
  if (images.size >= MOST_IMAGES || total > MOST_BYTES_IN_ALL)
    return errorReply("This run has shown all the images that it can; cite those, or what the page reports.");
  // A name is never given twice, so that a later image cannot take the place of one that a verdict cites.
  const stem = oneLine(wanted, 200) || "screenshot";
  let name = stem;
  for (let number = 2; images.has(name); number++) name = `${stem}-${number}`;
  images.set(name, image.bytes.length);
  const label = name.replace(/^.*\/|\.\w+$/g, "").replace(/[^\w-]+/g, "-");
  const file = `screenshots/${images.size}-${label.slice(0, 40)}.${image.mediaType.replace("image/", "")}`;
  return {
    text: `The image${about} follows. Cite it in \`screenshots\` as ${JSON.stringify(name)}.`,
    images: [{ mediaType: image.mediaType, bytes: image.bytes }],
    onDelivered(withImages) {
      if (!withImages) return;
      attachments.set(file, image.bytes);
      ledger.push({ kind: "screenshot", name, file, steps });
    },
  };
}

function identify(bytes: Buffer): { mediaType: Image["mediaType"]; width: number; height: number } | undefined {
  try {
    const { type = "", width, height } = imageSize(bytes);
    const kind = KINDS[type];
    const isWhole = kind && width > 0 && height > 0 && bytes.includes(kind.ending, 0, "latin1");
    return isWhole ? { mediaType: kind.mediaType, width, height } : undefined;
  } catch {
    return undefined;
  }
}
