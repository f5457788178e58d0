package ui

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/lore/lore/internal/memory"
	"github.com/lore/lore/internal/memory/store"
)

// A chart is drawn in a square of 100 by 100 that the page stretches. Its labels are
// ordinary text beside that, so they keep their size at any width.
type chart struct {
	Label  string   // what it shows, for those who cannot see it
	Ticks  []string // evenly spaced, from the top down to zero
	Ends   []string // evenly spaced, from left to right
	Shapes []shape
	Spots  []spot

	top float64
}

// A shape is an SVG path.
type shape struct{ Class, Path string }

// A spot is a column that explains itself when it is pointed at, and may lead somewhere.
type spot struct {
	X, Width  string
	Tip, Link string
}

// newChart returns one whose scale has round numbers and room for a value.
func newChart(label string, most float64, format func(float64) string) *chart {
	const intervals = 4
	if most <= 0 {
		most = intervals
	}
	step := math.Pow(10, math.Floor(math.Log10(most/intervals)))
	for _, times := range []float64{1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10} {
		if step*times*intervals >= most {
			step *= times
			break
		}
	}
	c := &chart{Label: label, top: step * intervals}
	for i := intervals; i >= 0; i-- {
		c.Ticks = append(c.Ticks, format(step*float64(i)))
	}
	return c
}

func (c *chart) y(value float64) float64 { return 100 - 100*value/c.top }

func (c *chart) draw(class string, path *strings.Builder) {
	if path.Len() > 0 {
		c.Shapes = append(c.Shapes, shape{class, path.String()})
	}
}

func (c *chart) spot(x, width float64, tip, link string) {
	c.Spots = append(c.Spots, spot{fmt.Sprintf("%.2f", x), fmt.Sprintf("%.2f", width), tip, link})
}

// savingsChart has a bar for each day: what was used, and on top of that what was saved
// or, in another colour, what Lore added.
func savingsChart(label string, days []store.Total, measure func(store.Total) (used, direct float64), format func(float64) string) *chart {
	most := 0.0
	for _, day := range days {
		used, direct := measure(day)
		most = max(most, used, direct)
	}
	c, width := newChart(label, most, format), 100/float64(len(days))
	var paid, saved, extra strings.Builder
	for i, day := range days {
		used, direct := measure(day)
		bar := func(path *strings.Builder, from, to float64) {
			if to > from {
				fmt.Fprintf(path, "M%.2f %.2fh%.2fV%.2fh%.2fz", (float64(i)+0.15)*width, c.y(from), 0.7*width, c.y(to), -0.7*width)
			}
		}
		bar(&paid, 0, min(used, direct))
		bar(&saved, used, direct)
		bar(&extra, direct, used)
		c.spot(float64(i)*width, width, fmt.Sprintf("%s: %s, against about %s without Lore", dayName(day.Key), format(used), format(direct)), "")
	}
	c.draw("used", &paid)
	c.draw("saved", &saved)
	c.draw("extra", &extra)
	c.Ends = []string{dayName(days[0].Key), dayName(days[len(days)/2].Key), "Today"}
	return c
}

func dayName(day string) string {
	t, _ := time.Parse(time.DateOnly, day)
	return t.Format("2 Jan")
}

// sizeChart compares, request by request, what the client sent with what went upstream.
func sizeChart(turns []memory.Bill) *chart {
	most := 0
	for _, b := range turns {
		most = max(most, b.ClientTokens, b.Prompt())
	}
	c, width := newChart("Tokens of each request, as the client sent it and as Lore sent it on", float64(most), brief), 100/float64(len(turns))
	var client, sent, cuts strings.Builder
	for i, b := range turns {
		x, size, prompt := float64(i)*width, c.y(float64(b.ClientTokens)), c.y(float64(b.Prompt()))
		if i == 0 {
			fmt.Fprintf(&client, "M0 %.2f", size)
			fmt.Fprintf(&sent, "M0 %.2f", prompt)
		}
		fmt.Fprintf(&client, "V%.2fH%.2f", size, x+width)
		fmt.Fprintf(&sent, "V%.2fH%.2f", prompt, x+width)
		if b.Cut != "" {
			fmt.Fprintf(&cuts, "M%.2f 0V100", x)
		}
		c.spot(x, width, fmt.Sprintf("%s from the client, %s sent. %s", brief(float64(b.ClientTokens)), brief(float64(b.Prompt())), sentence(b.Cut)), "requests/"+b.ID)
	}
	c.Shapes = []shape{{"client-area", client.String() + "V100H0z"}, {"sent-area", sent.String() + "V100H0z"}}
	c.draw("cut", &cuts)
	c.draw("client", &client)
	c.draw("sent", &sent)
	c.Ends = []string{turns[0].Time.Local().Format("2 Jan 15:04"), turns[len(turns)-1].Time.Local().Format("2 Jan 15:04")}
	return c
}
