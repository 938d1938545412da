// Package timetext reads the durations and times that a user types.
package timetext

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

var longUnit = regexp.MustCompile(`[0-9.]+[dw]`)

// Duration is [time.ParseDuration] with days and weeks too, as in 7d and 1d12h, and nothing negative.
func Duration(text string) (time.Duration, error) {
	inHours := longUnit.ReplaceAllStringFunc(text, func(part string) string {
		count, err := strconv.ParseFloat(part[:len(part)-1], 64)
		if err != nil {
			return part
		}
		hours := map[byte]float64{'d': 24, 'w': 7 * 24}[part[len(part)-1]]
		return strconv.FormatFloat(count*hours, 'f', -1, 64) + "h"
	})
	duration, err := time.ParseDuration(inHours)
	if err != nil || duration < 0 {
		return 0, fmt.Errorf("%q is not a duration such as 90m, 2h or 7d", text)
	}
	return duration, nil
}

// Past reads a duration before now, or a date or time. One without a zone is in now's.
func Past(text string, now time.Time) (time.Time, error) {
	if duration, err := Duration(text); err == nil {
		return now.Add(-duration), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04", "2006-01-02T15:04"} {
		if when, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return when, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a duration such as 90m or 7d, nor a time such as 2026-05-01 or 2026-05-01T09:30:00Z", text)
}
