// A <select data-submit> sends its form when it changes, after emptying the field that data-clears names.

for (const select of document.querySelectorAll("select[data-submit]")) {
  select.addEventListener("change", () => {
    if (select.dataset.clears) select.form.elements[select.dataset.clears].value = "";
    select.form.requestSubmit();
  });
}
