import { featureList } from "./feature-list";
import { ralph } from "./ralph";
import { taskmaster } from "./taskmaster";

export const JSON_FORMATS = { taskmaster, "feature-list": featureList, ralph };
