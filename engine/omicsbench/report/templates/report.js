"use strict";

function save(owner, extension, type, text) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.download = `${owner.dataset.name}.${extension}`;
  link.click();
}

// A link may lead into something that is folded.
function reveal() {
  let part = document.getElementById(location.hash.slice(1));
  for (const target = part; part; part = part.parentElement) {
    if (part.matches("details") && !part.open) {
      part.open = true;
      target.scrollIntoView();
    }
  }
}

const menu = document.querySelector("nav > details");
const hasSidebar = matchMedia("(min-width: 76rem)");
hasSidebar.onchange = () => (menu.open = hasSidebar.matches);
hasSidebar.onchange();
menu.addEventListener("click", (event) => event.target.matches("a") && hasSidebar.onchange());
addEventListener("hashchange", reveal);
reveal();

let foldedForPrint = [];
addEventListener("beforeprint", () => {
  foldedForPrint = [...document.querySelectorAll("main details:not([open])")];
  for (const part of foldedForPrint) part.open = true;
});
addEventListener("afterprint", () => {
  for (const part of foldedForPrint) part.open = false;
});
