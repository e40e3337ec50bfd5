import { UserError } from "../../domain/errors";
import { digest } from "../../domain/hash";
import * as core from "../../workflow";
import { host } from "./host";
import { readListing, requireProject } from "./projects";

export async function examineSetup(root: string): Promise<core.Setup> {
  return core.examineSetup(requireProject(await readListing(root)));
}

/** An agent may have edited the project since the person saw the offer. */
export async function takeOffer(root: string, shown: core.ConfigOffer): Promise<void> {
  const project = requireProject(await readListing(root));
  const { offer } = await core.examineSetup(project);
  if (!offer || digest(offer) !== digest(shown))
    throw new UserError("busy", "The project changed while you were looking, so nothing was written; try again.");
  if (offer.changes.length > 0) await host.write(root, offer.changes);
  await core.acceptOffer(project, offer);
}
