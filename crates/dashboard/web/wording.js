// Turns the API's words for a problem into a form's. The API names fields as a program sends them.

/** @type {[RegExp, string][]} */
const PHRASES = [
  [/^it must be after starts_at/, "this must be after the start"],
  [/^it must be after from/, "this must be after “From”"],
  [/, or null for no limit/, ", or leave it empty for no limit"],
  [/^expected from (\d+) to (\d+)/, "enter a number from $1 to $2"],
  [/^expected (?=an? |ISO |language |tags )/, "enter "],
  [/; expected /, "; enter "],
];

/** A sentence, without the name of the field. @param {Problem} problem */
export function sentenceFor({ status, detail, field }) {
  if (status === 412) return "Someone changed this link after you opened it. Reload the page to see their change.";
  const cause = field && detail.startsWith(`${field}: `) ? detail.slice(field.length + 2) : detail;
  const text = PHRASES.reduce((words, [found, put]) => words.replace(found, put), cause);
  // A code, a tag or a host at the start keeps its spelling.
  const beginsWithName = /^(?!(it|this|that|there|nothing) )\S+ (is|was|has) /.test(text);
  const sentence = beginsWithName ? text : text.replace(/^[a-z](?=[a-z]*[ ,])/, (letter) => letter.toUpperCase());
  return /[.?!]$/.test(sentence) ? sentence : `${sentence}.`;
}
