// A test that failed: why, its problems and its requests, as they were when it ended.

import { linkTo } from "../address.js";
import { NotFound, get } from "../api.js";
import { block, el, setText } from "../dom.js";
import { requestsTab } from "../requests/list.js";
import { problemItem } from "./checks.js";

export function failedTestView(number) {
  const source = { path: `/failed-tests/${encodeURIComponent(number)}`, parts: ["test", number], sandbox: "default" };
  const [head, slot, missing] = [el("div.content"), el("div"), el("p.card.missing", { hidden: true })];
  let requests;

  function go(_, query) {
    const isAsLeft = requests?.link() === linkTo(source.parts, query);
    if (!isAsLeft) slot.replaceChildren((requests = requestsTab(source, query)).node);
    return isAsLeft;
  }

  async function refresh() {
    try {
      if (!head.hasChildNodes()) head.append(...headParts(await get(source.path), source).filter(Boolean));
      await requests.refresh(false);
    } catch (error) {
      if (!(error instanceof NotFound)) throw error;
      [missing.hidden, slot.hidden] = [false, !head.hasChildNodes()];
      setText(missing, `This test is no longer kept: ${error.message}.`);
    }
  }

  return { node: el("div.content", missing, head, slot), go, refresh };
}

function headParts({ name, message, problems }, { parts }) {
  // The message of a test that the verdict failed is only its problems again, with advice in Python's words.
  const isVerdict = problems.some(({ text }) => message.includes(text.split(/[;\n]/)[0]));
  return [
    el("div.title", el("h1", name), el("b.bad", "failed")),
    !isVerdict && block(message),
    problems.length > 0 && el("section.card.list", problems.map((each) => el("div.item", problemItem(each, parts)))),
  ];
}
