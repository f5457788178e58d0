# Preferences: stated as rules, mentioned in passing, and changed later.
# A model wrote this conversation, its questions and their answers.
conversation:
  - user: We're adding a bookings dashboard to the web app. Always use pnpm here, since npm rewrites the lockfile and breaks CI.
  - tool: bash
    input: {command: "ls web"}
    output: "package.json  public  src  tsconfig.json  vite.config.ts"
  - assistant: Noted. The app is Vite with TypeScript, so the dashboard can go under web/src/bookings.

  - user: Start with the table. I prefer Jest for the tests, and put each test next to its component.
  - tool: write
    input:
      path: web/src/bookings/BookingTable.tsx
      content: "export default function BookingTable({ rows }: Props) {\n  return <table>{rows.map(renderRow)}</table>;\n}\n"
    output: Wrote 3 lines.
  - assistant: The table renders, and has a first test beside it.

  - user: Hm, default exports make renames painful in my editor. Named ones are easier on me.
  - tool: edit
    input: {path: web/src/bookings/BookingTable.tsx, old: export default function, new: export function}
    output: Edited web/src/bookings/BookingTable.tsx
  - assistant: Changed, along with the one import.

  - user: Commit that. Start every commit subject with the ticket, which for this work is BOOK-412.
  - tool: bash
    input: {command: "git add web && git commit -F .git/SUBJECT"}
    output: "[dashboard 5be07d1] 2 files changed, 48 insertions(+)"
  - assistant: Committed with the ticket in front.

  - user: Now the date column. The front desk reads these, so show times in the Europe/Lisbon zone whatever the browser says.
  - assistant: The column now formats with Intl.DateTimeFormat and that fixed zone.

  - user: The test run takes ages. Why?
  - tool: bash
    input: {command: "cd web && time ./node_modules/.bin/jest"}
    output: |
      Test Suites: 61 passed, 61 total
      Time:        94.3 s
  - assistant: Most of the time goes on transforming modules that Vite has already compiled.
  - user: Then I've changed my mind. Drop Jest and use Vitest for the tests from now on.
  - assistant: I moved the suites over, and they finish in a few seconds.

  - user: Your last summary was a wall of text. When you finish something, give me three bullets at most.
  - assistant: Will do.

  - user: One more thing for the charts. Never add a dependency over 30 kB gzipped without asking me.
  - assistant: Understood. I'll draw the occupancy chart as plain SVG.

questions:
  - question: Which package manager should you use here, and why?
    answer: pnpm, because npm rewrites the lockfile and breaks CI.
    evidence: npm rewrites the lockfile
  - question: Where do I want you to put each test of a component?
    answer: Next to the component that it tests.
    evidence: next to its component
  - question: Do I want default exports or named exports, and why?
    answer: Named exports, because default exports make renames painful in the editor.
    evidence: make renames painful
  - question: Which ticket should every commit subject start with?
    expect: BOOK-412
  - question: Which time zone should the date column show times in?
    expect: Lisbon
  - question: Which test runner do I want you to use for the tests now?
    answer: Vitest, which replaced Jest.
    evidence: use Vitest for the tests
  - question: How long may your summary be when you finish something?
    answer: Three bullets at most.
    evidence: three bullets at most
  - question: Above what gzipped size must you ask before you add a dependency?
    expect: 30
    evidence: over 30 kB
