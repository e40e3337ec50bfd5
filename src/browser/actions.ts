import { z } from "zod";

export const LARGEST_IMAGE_SIDE = 2000;
const LONGEST_WAIT_S = 30;

const text = z.string().max(20_000);
const side = z.int().min(200).max(LARGEST_IMAGE_SIDE);

/**
 * One flat object, since not every model's API takes a union. There is no action that runs a script: with one, a
 * verifier could set the very state that no click sets, and pass a feature that no user can reach.
 */
export const Action = z.object({
  action: z.enum([
    "open",
    "snapshot",
    "inspect",
    "screenshot",
    "click",
    "type",
    "press",
    "select",
    "upload",
    "drag",
    "hover",
    "mouse_down",
    "mouse_up",
    "scroll",
    "resize",
    "wait",
    "reload",
    "back",
    "close_tab",
  ]),
  url: text.nullish().describe("open: an http address, or the path of a file in the repository or $SCRATCH."),
  fresh: z.boolean().nullish().describe("open: first forget cookies, storage and the window's size."),
  on: z
    .enum(["branch", "base"])
    .nullish()
    .describe('"base" acts in a second browser, beside the code before the work. Give it with each such action.'),
  target: text
    .nullish()
    .describe('An element: a ref from a snapshot (e12), CSS (#save), text="Save" or role=button[name="Save"].'),
  x: z.number().nullish().describe("Pixels from the left of the target or, with no target, of the window."),
  y: z.number().nullish(),
  to: text.nullish().describe("drag: the element to end on; by default the target."),
  to_x: z.number().nullish(),
  to_y: z.number().nullish(),
  moves: z.int().min(1).max(200).nullish().describe("drag, hover: mouse events on the way; 10 by default, 1 jumps."),
  button: z.enum(["left", "right", "middle"]).nullish(),
  clicks: z.int().min(1).max(3).nullish(),
  hold: z.array(z.enum(["Shift", "Control", "Alt", "Meta"])).nullish(),
  text: text.nullish().describe("type: the text. select: the option. upload: a file's path. wait: text to wait for."),
  key: text.nullish().describe('press: a key or chord, such as "Delete" or "Control+z".'),
  styles: z.array(text).max(20).nullish().describe("inspect: CSS properties whose computed values you want."),
  name: text.nullish().describe("screenshot: the name to cite it by."),
  full_page: z.boolean().nullish().describe(`screenshot: ${LARGEST_IMAGE_SIDE} pixels down from the scroll position.`),
  width: side.nullish(),
  height: side.nullish(),
  color_scheme: z.enum(["light", "dark"]).nullish().describe("resize: the scheme that the user prefers."),
  pixels: z.number().nullish().describe("scroll: how far to turn the wheel; negative is up."),
  seconds: z.number().min(0).max(LONGEST_WAIT_S).nullish().describe("wait: how long, at most."),
  dialog: z.enum(["accept", "dismiss"]).nullish().describe("The answer to a dialog that this action raises."),
  dialog_text: text.nullish().describe("What to enter in a prompt dialog."),
});
export type Action = z.infer<typeof Action>;

/** The driver's one argument. */
export interface DriverSettings {
  executable: string;
  /** Whether pages may load from hosts other than loopback. */
  network: boolean;
  /** Paths of files that no page may show. */
  withheld: string[];
}

/** Images are base64. */
export interface EncodedImage {
  mediaType: "image/png" | "image/jpeg";
  data: string;
}

/** What a ref stood for: the `index`-th of `total` lines of the page's outline that begin so. */
export interface Anchor {
  line: string;
  index: number;
  total: number;
}

/** An action that can be done on another page, where the refs differ. */
export interface Repeatable {
  action: Action;
  anchors: Partial<Record<"target" | "to", Anchor>>;
}

export interface Observation {
  /** The action as a person would repeat it. */
  step: string;
  /** Why the action could not be done. */
  problem?: string;
  /** What the page showed and reported afterwards. */
  observed: string;
  /** Nothing in the browser carries over from earlier steps, so a reproduction can begin here. */
  startsAnew?: boolean;
  image?: EncodedImage;
  anchors?: Repeatable["anchors"];
}

/** What the driver does on request. */
export interface Operations {
  act(action: Action): Promise<Observation>;
  /** Rejects if it cannot tell which element was meant. */
  repeat(step: Repeatable): Promise<Observation>;
  /** Scales an image down to what a model's API takes. */
  shrink(image: { mediaType: string; data: string; width: number; height: number }): Promise<EncodedImage>;
}
