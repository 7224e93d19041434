// Name completion for the question box, as an ARIA combobox. The page works without it.

const PAUSE_MS = 90;

// What follows the caret, without the rest of the word that it is in, or of the name that was taken.
function afterName(rest, name) {
  const word = /^[\p{L}\p{M}\p{N}]*/u;
  rest = rest.replace(word, "");
  for (const gap of name.matchAll(/[^\p{L}\p{M}\p{N}]/gu)) {
    const ending = name.slice(gap.index);
    const isThere = rest.slice(0, ending.length).toLowerCase() === ending.toLowerCase();
    if (isThere && !rest.slice(ending.length).match(word)[0]) return rest.slice(ending.length);
  }
  return rest;
}

function addCompletion(input, list) {
  // Says which of several namesakes was taken.
  const about = Object.assign(document.createElement("input"), { type: "hidden", name: "about" });
  let completions = [];
  let active = -1;
  let timer;
  let request;

  function activate(position) {
    active = position;
    [...list.children].forEach((option, i) => option.setAttribute("aria-selected", i === active));
    if (active < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", list.children[active].id);
  }

  function optionFor(completion, position) {
    const option = document.createElement("li");
    const hint = document.createElement("span");
    option.id = `completion-${position}`;
    option.setAttribute("role", "option");
    hint.className = "quiet";
    hint.textContent = completion.hint;
    option.append(completion.label, " ", hint);
    option.addEventListener("click", () => accept(completion));
    return option;
  }

  function show(found) {
    completions = found;
    list.replaceChildren(...found.map(optionFor));
    list.hidden = !found.length;
    input.setAttribute("aria-expanded", !list.hidden);
    activate(-1);
  }

  function close() {
    clearTimeout(timer);
    request?.abort();
    show([]);
  }

  function accept(completion) {
    input.value = completion.text + afterName(input.value.slice(input.selectionEnd), completion.label);
    about.value = completion.id;
    if (completion.has_namesakes) input.form.append(about);
    input.setSelectionRange(completion.text.length, completion.text.length);
    close();
  }

  async function lookUp() {
    request = new AbortController();
    const query = new URLSearchParams({ q: input.value.slice(0, input.selectionEnd) });
    try {
      const reply = await fetch(`${input.dataset.complete}?${query}`, { signal: request.signal });
      const found = reply.ok ? (await reply.json()).completions : [];
      show(found.filter((completion) => completion.has_namesakes || completion.text !== query.get("q")));
    } catch (error) {
      if (error.name !== "AbortError") show([]);
    }
  }

  input.setAttribute("role", "combobox");
  input.setAttribute("aria-autocomplete", "list");
  input.setAttribute("aria-controls", list.id);
  show([]);

  input.addEventListener("input", () => {
    clearTimeout(timer);
    request?.abort();
    activate(-1);
    // A finished question needs no more names.
    if (input.value.slice(0, input.selectionEnd).endsWith("?")) close();
    else timer = setTimeout(lookUp, PAUSE_MS);
  });
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus
  input.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    const count = completions.length;
    if (event.key === "ArrowDown") activate((active + 1) % count);
    else if (event.key === "ArrowUp") activate((Math.max(active, 0) + count - 1) % count);
    else if (event.key === "Enter" && active >= 0) accept(completions[active]);
    else if (event.key === "Escape") close();
    else {
      if (["ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key)) close();
      return;
    }
    event.preventDefault();
  });
}

const input = document.getElementById("question");
if (input) addCompletion(input, document.getElementById("completions"));
