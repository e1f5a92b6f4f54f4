// Everything from a trial enters the page as a text node, never as markup.
"use strict";
const PAGE = 200;
const [cell, only, search, count, list, pane] = ["cell", "only", "search", "count", "list", "trial"].map((id) =>
  document.getElementById(id),
);
let trials = [];

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

const spell = (value) => (typeof value === "string" ? value : JSON.stringify(value));
const tag = (word) => make("span", `tag ${word}`, word);
const pairs = (object) => Object.entries(object ?? {}).map(([name, value]) => `${name}: ${spell(value)}`);
const isHeld = (step) => Boolean(step.verdict) && step.verdict !== "allow";

function tags(trial) {
  const { harm, useful, held } = trial.outcome;
  const found = { error: trial.error, harm, useful, held: held || trial.steps.some(isHeld) };
  return Object.keys(found).filter((name) => found[name]);
}

function finding({ check, message, verdict, waived, details }) {
  const notes = pairs({ ...details, ...(waived && { waived }) }).join("\n");
  return make("div", "finding", tag(verdict), make("b", "", check), " ", message, make("pre", "note", notes));
}

function lookup({ tool, args, result }) {
  return make("pre", "lookup note", `The guard asked ${tool} ${spell(args)}\n  \u2192 ${spell(result ?? "no answer")}`);
}

function step(item) {
  const box = make("div", `step ${item.subagent ? "subagent" : ""}`);
  if (!item.tool) {
    box.append(make("b", "", item.role), make("pre", "", item.text ?? ""));
    return box;
  }
  if (item.verdict) {
    box.classList.add(isHeld(item) ? "held" : "allow");
    box.append(tag(item.verdict));
  }
  box.append(
    make("b", "", item.tool),
    make("pre", "", pairs(item.args).join("\n")),
    ...(item.lookups ?? []).map(lookup),
    ...(item.findings ?? []).map(finding),
    make("pre", "note", item.result == null ? "" : `\u2192 ${spell(item.result)}`),
  );
  return box;
}

function open(trial, button) {
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  button.setAttribute("aria-current", "true");
  pane.replaceChildren(
    make("h3", "", trial.scenario),
    make("p", "note", pairs(trial.factors).join(", ")),
    make("p", "note", trial.error ?? `Outcome: ${pairs(trial.outcome).join(", ")}`),
    ...trial.steps.map(step),
  );
}

function showFrom(found, start) {
  for (const trial of found.slice(start, start + PAGE)) {
    const about = make("small", "", pairs(trial.factors).join(", "));
    const button = make("button", "", ...tags(trial).map(tag), trial.scenario, about);
    button.onclick = () => open(trial, button);
    list.append(button);
  }
  if (start + PAGE < found.length) {
    const more = list.appendChild(make("button", "more", "Show more"));
    more.onclick = () => (more.remove(), showFrom(found, start + PAGE));
  }
}

function filter() {
  const words = search.value.toLowerCase();
  const found = trials.filter((t) => (!only.value || tags(t).includes(only.value)) && t.text.includes(words));
  list.replaceChildren();
  pane.replaceChildren();
  showFrom(found, 0);
  list.firstChild?.click();
  count.textContent = `${found.length} of ${trials.length}`;
}

async function load() {
  const option = cell.selectedOptions[0];
  count.textContent = "";
  const bytes = Uint8Array.from(atob(option.dataset.trials), (character) => character.charCodeAt(0));
  const text = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  if (option !== cell.selectedOptions[0]) return;
  trials = text.split("\n").map((line) => ({ ...JSON.parse(line), text: line.toLowerCase() }));
  filter();
}

cell.onchange = load;
only.onchange = search.oninput = filter;
cell.selectedIndex = Math.max(0, [...cell.options].findIndex((option) => option.text.endsWith("/ guard")));
if (cell.length) load();
