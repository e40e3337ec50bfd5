import type { Action } from "./actions";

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
}

/** What the driver does on request. */
export interface Operations {
  act(action: Action): Promise<Observation>;
  /** Scales an image down to what a model's API takes. */
  shrink(image: { mediaType: string; data: string; width: number; height: number }): Promise<EncodedImage>;
}
