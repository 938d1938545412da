package modes

import (
	"path"
	"strings"
)

// IsCosmetic reports whether a program only notifies, plays a sound or colours text. A hook that
// lacks one still decides as it would have, so its absence is no failure.
func IsCosmetic(program string) bool {
	switch strings.TrimSuffix(path.Base(program), ".exe") {
	case "notify-send", "terminal-notifier", "osascript", "dunstify", "kdialog", "zenity", "growlnotify",
		"ntfy", "wsl-notify-send", "termux-notification", "alerter", "noti",
		"afplay", "aplay", "paplay", "pw-play", "ffplay", "mpg123", "mpv", "play", "canberra-gtk-play", "beep",
		"say", "espeak", "espeak-ng", "spd-say", "tput", "tmux", "logger", "systemd-cat":
		return true
	}
	return false
}
