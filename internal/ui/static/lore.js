/// <reference lib="dom" />
/// <reference lib="dom.iterable" />

// Every page works without this. It adds a choice of theme, a key for search, and
// updates: the page is fetched again, and its regions marked data-live are replaced.

const root = document.documentElement;

// This runs before the first paint. Storage may be turned off.
try {
	root.dataset.theme = localStorage.getItem("theme") ?? "";
} catch {}

function changeTheme() {
	const system = matchMedia("(prefers-color-scheme: dark)").matches
		? "dark"
		: "light";
	const other = (root.dataset.theme || system) === "dark" ? "light" : "dark";
	root.dataset.theme = other === system ? "" : other;
	try {
		localStorage.setItem("theme", root.dataset.theme);
	} catch {}
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
	if (event.key === "Escape") {
		document.querySelector(".switcher")?.removeAttribute("open");
	}
	const typing = document.activeElement?.matches("input, textarea, select");
	if (event.key !== "/" || typing || event.ctrlKey || event.metaKey) {
		return;
	}
	event.preventDefault();
	const field = document.querySelector("form[action=search] [name=q]");
	if (field instanceof HTMLInputElement) {
		field.focus();
	} else {
		location.assign("search");
	}
}

/**
 * Reports whether replacing a region now would take something from under a person's hands.
 * @param {HTMLElement} region
 */
function inUse(region) {
	const selection = getSelection();
	return (
		region.querySelector(":focus-visible, .case:hover") !== null ||
		(selection?.isCollapsed === false &&
			selection.containsNode(region, true)) ||
		[...region.querySelectorAll("input")].some(
			(input) => input.value !== input.defaultValue,
		)
	);
}

/** @type {Map<string, string>} each live region as the server last gave it, by its id */
const shown = new Map();

/** @param {Document} page */
function adopt(page) {
	for (const fresh of page.querySelectorAll("[data-live]")) {
		const region = document.getElementById(fresh.id);
		if (!region || shown.get(fresh.id) === fresh.innerHTML || inUse(region)) {
			continue;
		}
		shown.set(fresh.id, fresh.innerHTML);
		for (const open of region.querySelectorAll("details[open][id]")) {
			page.getElementById(open.id)?.setAttribute("open", "");
		}
		region.replaceChildren(...fresh.childNodes);
	}
}

const leastPause = 2000;
const mostPause = 30000;

/** @param {string} address */
async function follow(address) {
	const began = performance.now();
	if (!document.hidden) {
		let answered = false;
		try {
			const answer = await fetch(address);
			if (answer.status === 401 || answer.status === 404) {
				location.reload(); // signed out, or it was erased
				return;
			}
			adopt(new DOMParser().parseFromString(await answer.text(), "text/html"));
			answered = answer.ok;
		} catch {}
		document.getElementById("offline")?.toggleAttribute("hidden", answered);
	}
	// A page that is slow to make is asked for less often.
	const pause = Math.max(leastPause, 10 * (performance.now() - began));
	setTimeout(follow, Math.min(pause, mostPause), address);
}

addEventListener("DOMContentLoaded", () => {
	document.forms.namedItem("ticket")?.requestSubmit();
	const theme = document.getElementById("theme");
	if (!theme) {
		return; // the page is outside any project
	}
	theme.hidden = false;
	theme.addEventListener("click", changeTheme);
	addEventListener("keydown", shortcut);

	for (const region of document.querySelectorAll("[data-live]")) {
		shown.set(region.id, region.innerHTML);
	}
	document.getElementById(location.hash.slice(1))?.setAttribute("open", "");
	// Forms and confirmations have no live region, and are left alone.
	if (document.querySelector("main [data-live]")) {
		setTimeout(follow, leastPause, document.body.dataset.here);
	}
});
