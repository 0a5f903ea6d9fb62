// Interview people in survey-core. Reads {form, people} from standard input, and prints what each saw and left.
// A person maps each question's title to the level that they choose, or -1 to decline.
import {readFileSync} from "node:fs";
import {createRequire} from "node:module";

const {Model} = createRequire(import.meta.url)("survey-core");
const {form, people} = JSON.parse(readFileSync(0, "utf8"));

console.log(JSON.stringify(people.map(({id, answers, leave_after}) => {
  const survey = new Model(JSON.parse(form)), seen = [];
  survey.setValue("respondent", id);
  while (seen.length !== leave_after && survey.nextPage()) {
    const shown = survey.currentPage.questions.filter(question => question.isVisible);
    if (shown.length !== 1) throw new Error(`a slot shows ${shown.length} questions`);
    const title = shown[0].locTitle.renderedHtml, options = shown[0].visibleChoices.map(choice => choice.locText.renderedHtml);
    seen.push({title, aside: shown[0].locDescription.renderedHtml, options, markup: shown[0].locTitle.hasHtml});
    shown[0].value = shown[0].visibleChoices.at(answers[title]).value;
  }
  if (seen.length !== leave_after && !survey.tryComplete()) throw new Error("it would not complete");
  return {seen, result: survey.data};
})));
