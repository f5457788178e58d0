// Returns what is wrong with the page as it is laid out now.
() => {
	const faults = [];
	if (document.documentElement.scrollWidth > innerWidth) {
		faults.push("it scrolls sideways");
	}
	if (document.querySelectorAll("h1").length !== 1) {
		faults.push("it does not have one heading");
	}
	if (document.querySelector("[data-injected]") || "injected" in window) {
		faults.push("stored text became markup");
	}
	const { origin } = location;
	for (const e of document.querySelectorAll("[href], [src], [action]")) {
		const address =
			e.getAttribute("href") ??
			e.getAttribute("src") ??
			e.getAttribute("action");
		if (!new URL(address, document.baseURI).href.startsWith(`${origin}/ui`)) {
			faults.push(`it refers to ${address}`);
		}
	}
	for (const field of document.querySelectorAll(
		"input:not([type=hidden]), select, textarea",
	)) {
		if (field.labels.length === 0 && !field.ariaLabel) {
			faults.push(`the field ${field.name} has no label`);
		}
	}

	// Colours are painted over each other, since some are translucent.
	const canvas = new OffscreenCanvas(1, 1).getContext("2d", {
		willReadFrequently: true,
	});
	const luminance = (colours) => {
		for (const colour of colours) {
			canvas.fillStyle = colour;
			canvas.fillRect(0, 0, 1, 1);
		}
		const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data]
			.map((byte) => byte / 255)
			.map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	const judged = new Set();
	for (const e of document.body.querySelectorAll("*")) {
		const hasText = [...e.childNodes].some(
			(n) => n.nodeType === Node.TEXT_NODE && n.data.trim(),
		);
		if (!hasText || !e.checkVisibility()) {
			continue;
		}
		const behind = [];
		for (let up = e; up; up = up.parentElement) {
			behind.unshift(getComputedStyle(up).backgroundColor);
		}
		const { color } = getComputedStyle(e);
		if (judged.has(color + behind)) {
			continue;
		}
		judged.add(color + behind);
		const [back, front] = [luminance(behind), luminance([color])];
		if (Math.max(back / front, front / back) < 4.5) {
			faults.push(
				`too little contrast in <${e.localName} class="${e.className}">`,
			);
		}
	}
	return [...new Set(faults)];
};
