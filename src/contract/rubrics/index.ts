import { Rubric } from "../../domain/rubric";
import analysis from "./analysis.json";
import article from "./article.json";
import minutes from "./minutes.json";
import slides from "./slides.json";
import ui from "./ui.json";

/** They have the form of a team's own files, so that one can be copied as a start. */
export const SHIPPED_RUBRICS: ReadonlyMap<string, Rubric> = new Map(
  Object.entries({ ui, slides, minutes, analysis, article }).map(([name, rubric]) => [name, Rubric.parse(rubric)]),
);
