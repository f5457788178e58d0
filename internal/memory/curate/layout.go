package curate

// The signs by which a line shows whose words it holds.
var (
	bullet  = lazy(`^(?:[-*+•]|\d{1,2}[.)])\s+(?:\[[ xX]\]\s+)?`, `^・`)
	colon   = lazy(`:(?:\*\*)?(?:\s|$)`, `：`)
	openTag = lazy(`^<([A-Za-z][\w:-]*)(?:\s[^<>]*)?>`)

	trailingTag = lazy(`\s<([A-Za-z][\w:-]*)(?:\s[^<>]*)?>$`)

	// machineLine starts a block that a program printed, or that is code.
	machineLine = lazy(
		`^(?:>|\$ |➜|❯|//|/\*|\||[{}]|\[\S+\]|[─━│┌└├╭╰⎿●⏺])`,
		`^\[?(?:\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d)`,
		`^(?:(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAIL|Traceback|npm ERR)\b|\w*(?:Error|Exception|error|panic|warning|hint):)`,
		`^\S+\.\w+[:(]\d+`, `(?:[{}]|\);|=>)$`)
	// documentLine starts a document, a diff or a transcript, whose end nothing marks.
	documentLine = lazy(
		`^(?:#{1,6} |diff --git |@@ |--- \S|\+\+\+ |={3,}$|-{3,}$|\d+→)`,
		`^(?i:from|subject|user|assistant|human|system):\s`, `^(?:Dear|Hi|Hello) (?:team|all|everyone)\b`)

	// pasteIntro is the text before a colon that hands over someone else's words.
	pasteIntro = lazy(
		`\b(?:here(?: is|'s| are)|this is (?:the|a|an|what|from|my|our)|below|following|pasted?|copied|contents?|excerpt|snippet|quote)\b`,
		`\b(?:says?|said|wrote|writes|reads|replied|told \w+|suggest(?:s|ed)|commented|prints?|shows|got|getting)\b`,
		`\b(?:readme|docs?|output|logs?|errors?|e-?mail|transcript|prompt|article|text|examples?|comment|feedback|ticket|message)$`, `\.(?:md|txt)\b`,
		`\b(?:translate|summari[sz]e|proofread|rewrite|rephrase|reword|classify|explain|review|look at|read|check|fix|add|write|put|append) (?:this|these|the|a|an|it|to|into)\b`,
		`\b(?:this|these)$`, `如下|以下|下面|内容|日志|报错|翻译|说|ログ|次の|翻訳`)
	// pasteLine is a whole line that does the same without a colon.
	pasteLine = lazy(`(?i)^(?:here(?: is|'s| are)|below (?:is|are)|this is (?:the|my|our|from)) [^.!?,:]{1,60}\.?$`,
		`(?i)\b(?:below|the following(?: \w+)?)[.?]?$`, `(?i)\b(?:get|got|getting|see|seeing|says|prints|shows) this(?: (?:error|warning|output|message))?\.?$`)
	// bodyIntro starts a rule that the lines after its colon complete, unless a
	// ruleNoun shows that each of them is a rule by itself.
	bodyIntro = lazy(`^(?:always|never) `)
	ruleNoun  = lazy(`\b(?:rules|conventions|preferences|remember)\b`)
	// rolePrompt casts the model in a part for one conversation.
	rolePrompt = lazy(`^(?:you are|you\x00?'\x00?re) an? (?:[\w-]+,? ){0,4}(?:assistant|ai|bot|chatbot|agent|model|expert|engineer|developer|programmer|translator|editor|reviewer|writer|tutor|teacher|classifier)\b`,
		`^(?:please |i want you to )?(?:act as|pretend to be|pretend you are) an? `)
	// textTask orders work on a text that comes with it.
	textTask = lazy(`^(?:please |(?:can|could) you )?(?:proofread|translate|summari[sz]e|paraphrase|rephrase|reword|classify) (?:this|these|the following)(?: (?:in)?to \w+)?[.!?]*$`,
		`^(?:please |(?:can|could) you )?(?:proofread|translate|summari[sz]e|paraphrase|rephrase|reword|rewrite|classify|extract|correct)\b.* `+
			`(?:(?:this|the following) `+prose+`|`+prose+` (?:below|above))\b`)
	// taskIntro announces items that hold for one piece of work.
	taskIntro = lazy(`\b(?:requirements?|constraints?|criteria|spec|steps?|todos?|tasks?|options?|ideas?|bugs?|issues?|problems?|plan|should|must)\b`)
	// rulesIntro announces the speaker's own rules.
	rulesIntro = lazy(
		`\b(?:my|our|some|few|two|three|house|ground|team|project|repo|standing|general) (?:\w+ )?(?:rules|conventions|preferences)\b`,
		`^(?:rules|conventions|preferences)\b`, `\b(?:from now on|going forward|for future reference|in this (?:repo|repository|project|codebase))$`,
		`^(?:please |(?:a few |some )?things to )?(?:remember|keep in mind)(?: th(?:is|ese|e following))?(?: rules| things)?$`, `^请?记住$`)
)
