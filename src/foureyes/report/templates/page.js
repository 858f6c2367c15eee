"use strict";

function filter(review) {
  const off = new Set([...review.querySelectorAll(".index input:not(:checked)")].map((box) => box.value));
  for (const each of review.querySelectorAll("[data-severity]")) {
    each.hidden = off.has(each.dataset.severity) || off.has(each.dataset.state);
  }
  for (const group of review.querySelectorAll(".apart")) {
    group.hidden = !group.querySelector(".finding:not([hidden])");
  }
  const all = review.querySelectorAll(".index a").length;
  const shown = review.querySelectorAll(".index a:not([hidden])").length;
  review.querySelector("output").value = shown === all ? all : `${shown} of ${all}`;
}

function reveal(finding) {
  const review = finding.closest(".review");
  if (finding.hidden) {
    for (const box of review.querySelectorAll(".index input")) {
      box.checked ||= [finding.dataset.severity, finding.dataset.state].includes(box.value);
    }
    filter(review);
  }
  finding.closest("details")?.setAttribute("open", "");
  finding.focus({ preventScroll: true });
  finding.scrollIntoView({ block: "center" });
}

function step(by) {
  const findings = [...document.querySelectorAll(".finding:not([hidden])")];
  const at = findings.indexOf(document.activeElement.closest(".finding"));
  const next = findings.at(at < 0 ? Math.min(by, 0) : (at + by) % findings.length);
  if (next) reveal(next);
}

document.addEventListener("change", (event) => filter(event.target.closest(".review")));

document.addEventListener("click", (event) => {
  const link = event.target.closest(".index a, .timeline a");
  if (!link) return;
  event.preventDefault();
  history.replaceState(null, "", link.hash);
  reveal(document.getElementById(link.hash.slice(1)));
});

document.addEventListener("keydown", (event) => {
  const by = { j: 1, k: -1 }[event.key];
  if (by && !event.ctrlKey && !event.metaKey && !event.altKey) step(by);
});

document.getElementById("theme").addEventListener("click", () => {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
});
