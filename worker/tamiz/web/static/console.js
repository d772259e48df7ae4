"use strict";

const TYPING_PAUSE_MS = 200;
const trouble = document.getElementById("trouble");
let busy = false;
let shownAt = Date.now();

/* Posts a form, and gives the answer's element that matches, or null once it has said why not. */
async function post(form, submitter, selector) {
  let problem = "The server did not answer. Load the page again to see what was saved.";
  try {
    const body = new URLSearchParams(new FormData(form, submitter));
    const response = await fetch(form.action, { method: "POST", body });
    if (response.redirected) {
      location.assign(response.url); // the session has ended
      return null;
    }
    const answer = new DOMParser().parseFromString(await response.text(), "text/html");
    if (answer.getElementById(form.id)) {
      trouble.hidden = true;
      return answer.querySelector(selector);
    }
    problem = answer.getElementById("failure")?.textContent ?? problem;
  } catch {
    // The first wording stands.
  }
  trouble.textContent = problem;
  trouble.hidden = false;
  return null;
}

document.addEventListener("submit", async (event) => {
  if (event.target.id !== "work") return;
  event.preventDefault();
  // A press while an answer is on its way is dropped: it would decide an item that nobody saw.
  if (busy) return;
  busy = true;
  document.body.setAttribute("aria-busy", "true");
  const main = await post(event.target, event.submitter, "main");
  if (main) {
    document.querySelector("main").replaceWith(main);
    shownAt = Date.now();
    scrollTo(0, 0);
  }
  document.body.removeAttribute("aria-busy");
  busy = false;
});

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input:not([type=checkbox]), textarea, select")) {
    const done = event.key === "Enter" && event.target.name === "note" && !event.isComposing;
    if (event.key === "Escape" || done) {
      event.preventDefault();
      event.target.blur();
    }
    return;
  }
  // With a Korean or Chinese input method on, `key` is no Latin letter; the key's place still tells.
  const letter = /^[a-z]$/i.test(event.key) ? event.key : /^Key(.)$/.exec(event.code)?.[1];
  const control = letter && document.querySelector(`[data-key="${letter.toLowerCase()}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("textarea")) control.focus();
  else control.click();
});

document.addEventListener("click", (event) => {
  // The second click of a double click would land on the next item's button.
  if (event.detail > 1 && event.target.closest("#work button")) event.preventDefault();
  event.target.closest(".said")?.classList.toggle("revealed");
});

document.addEventListener("change", (event) => {
  if (event.target.matches("[data-auto] select")) event.target.form.requestSubmit();
});

let typing;
let asked = 0;
document.getElementById("try")?.addEventListener("input", (event) => {
  clearTimeout(typing);
  typing = setTimeout(async () => {
    const mine = ++asked;
    const result = await post(event.target.form, null, "#result");
    if (result && mine === asked) document.getElementById("result").replaceChildren(...result.children);
  }, TYPING_PAUSE_MS);
});

setInterval(() => {
  const clock = document.querySelector("[data-seconds]");
  if (!clock) return;
  const left = Math.floor(clock.dataset.seconds - (Date.now() - shownAt) / 1000);
  if (left <= 0) clock.textContent = "Your lease has expired";
  else clock.textContent = `Yours for ${left < 120 ? `${left} s` : `${Math.floor(left / 60)} min`}`;
}, 1000);
