// The cards from which agents are chosen. Folded, they show the names of the chosen ones.

export function showChoices() {
  for (const picker of document.querySelectorAll(".picker")) {
    const chosen = [...picker.querySelectorAll(".card:has(:checked) b")];
    picker.querySelector("summary b").textContent = chosen.map((name) => name.textContent).join(", ");
  }
}

export function choose(form, agent) {
  form.agent.value = agent;
  form.querySelector("[name=agent]:checked").dispatchEvent(new Event("input", { bubbles: true }));
}

document.addEventListener("input", ({ target }) => target.closest(".picker") && showChoices());

// Arrow keys click too, but with no pointer, and must leave the cards open.
document.addEventListener("click", ({ target, detail }) => {
  const open = document.querySelector("#composer .picker[open]");
  if (target.type === "radio" && detail) target.closest(".picker")?.removeAttribute("open");
  else if (open && !open.contains(target)) open.open = false;
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && document.querySelector("#composer .picker").removeAttribute("open"));
