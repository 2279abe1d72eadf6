// Follows the system's colour scheme until the visitor picks one. It runs before the page is drawn.
(() => {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const announce = () => dispatchEvent(new Event("themechange"));
  if (localStorage.theme) root.dataset.theme = localStorage.theme;
  system.addEventListener("change", announce);
  addEventListener("click", (event) => {
    if (event.target.id !== "theme") return;
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : system.matches;
    localStorage.theme = root.dataset.theme = dark ? "light" : "dark";
    announce();
  });
})();
