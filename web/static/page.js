// Small comforts. Every page works without them.

function addDropZone(form) {
  const input = form.elements.files;
  const status = form.querySelector("[role=status]");
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");

  function send() {
    if (!input.files.length) return;
    const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
    const isTooLarge = size > Number(form.dataset.limit);
    status.textContent = isTooLarge ? form.dataset.tooLarge : "Reading…";
    status.className = isTooLarge ? "notice warning" : "notice";
    if (isTooLarge) form.reset();
    else form.requestSubmit();
  }

  form.classList.add("scripted");
  input.addEventListener("change", send);
  // Anywhere on the page, since a browser would leave it for a file that is dropped beside the zone.
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    form.classList.add("over");
  });
  document.addEventListener("dragleave", () => form.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    form.classList.remove("over");
    input.files = event.dataTransfer.files;
    send();
  });
  window.addEventListener("pageshow", () => {
    status.textContent = status.className = "";
  });
}

function closeMenus(kept) {
  for (const menu of document.querySelectorAll(".part details[open]")) {
    if (!menu.contains(kept)) menu.open = false;
  }
}

document.querySelectorAll(".drop-zone").forEach(addDropZone);
document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  event.target.closest(".part details")?.querySelector("summary").focus();
  closeMenus(null);
});
// Some browsers keep a page for the Back button even when told not to, and so past signing out.
window.addEventListener("pageshow", (event) => {
  if (!event.persisted || !document.getElementById("sign-out")) return;
  document.body.hidden = true;
  location.reload();
});
