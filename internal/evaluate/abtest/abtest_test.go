package abtest

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lore/lore/internal/local/registry"
	"github.com/lore/lore/internal/wire"
)

func TestIntervalsMatchKnownValues(t *testing.T) {
	for name, c := range map[string]struct{ got, want Estimate }{
		"half of ten":     {share(5, 10), Estimate{0.5, 0.237, 0.763}},
		"none of ten":     {share(0, 10), Estimate{0, 0, 0.278}},
		"three values":    {mean([]float64{9, 10, 11}), Estimate{10, 7.517, 12.483}},
		"one value":       {mean([]float64{9}), Estimate{9, 9, 9}},
		"no disagreement": {lead(0, 0, 8), Estimate{0, -0.277, 0.277}},
	} {
		if math.Abs(c.got.Value-c.want.Value)+math.Abs(c.got.Low-c.want.Low)+math.Abs(c.got.High-c.want.High) > 0.002 {
			t.Errorf("%s: %v, want %v", name, c.got, c.want)
		}
	}
	for freedom, want := range map[int]float64{4: 2.776, 9: 2.262, 29: 2.045} {
		if got := student(freedom); math.Abs(got/want-1) > 0.01 {
			t.Errorf("Student's t for %d is %v, want %v", freedom, got, want)
		}
	}
}

func TestAnEqualRivalRarelyWins(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{3, 10, 30, 100} {
		wins := 0
		for range 2000 {
			gained, lost := 0, 0
			for range n {
				own, direct := r.IntN(2), r.IntN(2)
				gained, lost = gained+one(own > direct), lost+one(own < direct)
			}
			wins += one(verdictOf(ArmResult{Lead: lead(gained, lost, n)}, ArmResult{}) == Wins)
		}
		if wins > 80 {
			t.Errorf("with %d questions it won %d times of 2000", n, wins)
		}
	}
}

func TestSpeedWinsOnlyWithAccuracy(t *testing.T) {
	direct := ArmResult{Seconds: Estimate{10, 9, 11}}
	for _, c := range []struct {
		right, lost int
		seconds     float64
		want        Verdict
	}{{90, 0, 3, Wins}, {90, 0, 9.5, Unclear}, {0, 0, 3, Unclear}, {87, 3, 3, Unclear}, {70, 20, 3, Loses}} {
		a := ArmResult{Accuracy: share(c.right, 100), Lead: lead(0, c.lost, 100), Seconds: mean([]float64{c.seconds})}
		if got := verdictOf(a, direct); got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}

func TestGSM8KIsScoredByTheResult(t *testing.T) {
	s, err := ReadGSM8K("\n"+`{"question":"How many?","answer":"5*250\n#### 1,250"}`+"\r\n", 9, 1)
	if err != nil || len(s.Questions) != 1 {
		t.Fatal(s, err)
	}
	for reply, want := range map[string]bool{
		"5 * 250 = $1,250.": true, "1250.00": true, "The answer is 1250, for 5 boxes.": true, "2500-1250": true,
		"1250 + 1 = 1251": false, "-1250": false, "11250": false, "No idea.": false, "1250 is tempting. Answer: 7": false,
	} {
		if got := s.Questions[0].checks[0].passes(reply); got != want {
			t.Errorf("%q passes: %t", reply, got)
		}
	}
	for text, cause := range map[string]string{" ": "no problems", "\n" + `{"question":"a","answer":"b"}`: "line 2", `{"question":"a","answer":"1"`: "line 1"} {
		if _, err := ReadGSM8K(text, 1, 1); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestCopyingAQuestionEarnsNothing(t *testing.T) {
	documents := MakeDocuments(50, 256, 1).Questions
	for _, q := range slices.Concat(MakeParts(200, 1).Questions, documents) {
		if i := slices.IndexFunc(q.checks, func(c check) bool { return c.passes(q.Text) }); i >= 0 {
			t.Fatalf("this passes its own check of %s:\n%s", q.checks[i].task, q.Text)
		}
	}
	for _, q := range documents {
		door := strings.TrimSuffix(q.Text[strings.LastIndex(q.Text, " "):], "?")
		_, rest, _ := strings.Cut(q.Text, "The door code of the"+door+" is ")
		if c := q.checks[0]; wire.Estimate(q.Text) < 512 || c.task != registry.Extraction || !c.passes(rest[:5]) {
			t.Fatalf("this is too short, or has no answer:\n%s", q.Text)
		}
	}
	text := func(seed uint32) string { return MakeParts(1, seed).Questions[0].Text }
	if first := text(1); first != text(1) || first == text(2) {
		t.Error("the seed does not choose the questions")
	}
}
