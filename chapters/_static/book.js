addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  // A search result carries the query, so that its page can open at the match.
  if (link?.closest("#search-results")) {
    const address = new URL(link.href);
    address.searchParams.set("find", new URLSearchParams(location.search).get("q") ?? "");
    link.href = address;
  }
  // On a phone the contents are a drawer, which would stay over the place that was chosen.
  link?.closest("dialog")?.close();
});

addEventListener("load", () => {
  const query = new URLSearchParams(location.search).get("find")?.trim().toLowerCase();
  const article = document.querySelector("article");
  if (!query || !article || location.hash) return;
  const blocks = [...article.querySelectorAll("h1, h2, h3, p, li, dt, td, th, pre, summary")];
  const words = query.split(/\s+/);
  for (const wanted of [[query], words, words.slice(0, 1)]) {
    const holds = (block) => wanted.every((word) => block.textContent.toLowerCase().includes(word));
    const match = blocks.find((block) => holds(block) && !block.closest(".onlyprint, .lsm-paper"));
    if (match) {
      match.closest("details")?.setAttribute("open", "");
      return match.scrollIntoView({ block: "center", behavior: "instant" });
    }
  }
});
