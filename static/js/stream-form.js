// The new-stream form shows what a blank field stands for, and starts from the browser's time zone.

import { $ } from "./dom.js";

const form = $("#stream-form");

function showDefaults() {
  const { items = "", basketSize = "" } = $("[name=scenario]:checked", form)?.dataset ?? {};
  $("[name=items]", form).placeholder = items;
  $("[name=basket_size]", form).placeholder = basketSize;
}

if (form.time_zone) {
  if (!$(".errorlist", form)) form.time_zone.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
} else {
  form.addEventListener("change", showDefaults);
  showDefaults();
}
