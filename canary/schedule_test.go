package canary_test

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"failshut/internal/schedule"
	"failshut/internal/testbed"
)

const otherEntries = "MAILTO=\"\"\n# backups\n0 3 * * * backup --at 50\\%\n"

func scheduledWorld(t *testing.T) *testbed.World {
	w := testbed.New(t)
	// The guard needs a program that cron's own PATH lacks.
	w.Write(w.Bin+"/judge", refusing("rm -rf", "no"))
	w.Write("guard.sh", "#!/bin/sh\njudge || exit 2\n")
	w.Write(".claude/settings.json", `{"hooks": {
		"PreToolUse": [{"hooks": [{"type": "command", "command": "failshut-shim --name guard -- ./guard.sh"}]}],
		"SessionStart": [{"hooks": [{"type": "command", "command": "./greet.sh"}]}]}}`)
	w.Write(w.Crontab, otherEntries)
	w.Exits(0, "failshut", "canary", "init")
	return w
}

// tick runs the project's entry as cron would: in the home folder, with next to no environment.
func tick(t *testing.T, w *testbed.World) {
	t.Helper()
	entry := strings.TrimSpace(strings.TrimPrefix(w.Read(w.Crontab), otherEntries))
	if strings.ContainsAny(entry, "%\n") {
		t.Fatalf("cron would cut this short: %s", entry)
	}
	cmd := exec.Command("/bin/sh", "-c", strings.SplitN(entry, " ", 6)[5])
	cmd.Dir, cmd.Env = w.Home, []string{"HOME=" + w.Home, "PATH=/usr/bin:/bin"}
	_ = cmd.Run() // the record tells
}

func age(t *testing.T, w *testbed.World, days int) {
	t.Helper()
	record, err := schedule.Load(w.Env())
	if err == nil {
		record.LastRun = time.Now().AddDate(0, 0, -days)
		err = record.Save(w.Env())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q is not in:\n%s", want, got)
	}
}

func TestAScheduleIsOneEntryAmongTheUsersOwn(t *testing.T) {
	w := scheduledWorld(t)
	w.Exits(0, "failshut", "canary", "schedule")
	first := w.Read(w.Crontab)
	w.Exits(0, "failshut", "canary", "schedule")
	if w.Read(w.Crontab) != first || !strings.HasPrefix(first, otherEntries) {
		t.Errorf("after scheduling once:\n%s\nand twice:\n%s", first, w.Read(w.Crontab))
	}
	wantText(t, w.Exits(0, "failshut", "canary", "schedule", "--live").Stdout, "greet")
	w.Write("~/other/.git", "")
	w.Exits(0, "failshut", "--project", w.Path("~/other"), "canary", "schedule")
	if got := strings.Count(w.Read(w.Crontab), "# failshut"); got != 2 {
		t.Errorf("two projects have %d entries", got)
	}
	w.Exits(0, "failshut", "--project", w.Path("~/other"), "canary", "schedule", "--remove")
	w.Exits(0, "failshut", "canary", "schedule", "--remove")
	if got := w.Read(w.Crontab); got != otherEntries {
		t.Errorf("left behind:\n%s", got)
	}
}

func TestOnlyAnAbsentCrontabCountsAsEmpty(t *testing.T) {
	w := scheduledWorld(t)
	for listing, isEmpty := range map[string]bool{
		`echo 'no crontab for dev' >&2; exit 1`:                                   true,
		`echo 'No crontab for dev'; exit 1`:                                       true,
		`echo "crontab: can't open 'dev': No such file or directory" >&2; exit 1`: true,
		`exit 1`:                               true,
		`echo 'Permission denied' >&2; exit 1`: false,
		`echo 'libpam.so: No such file or directory' >&2; exit 127`: false,
		`echo '# no crontab'; echo '0 3 * * * backup'; exit 1`:      false,
		`kill $$`: false,
	} {
		w.Write(w.Bin+"/crontab", "#!/bin/sh\nif [ $1 = -l ]; then "+listing+"; fi\ncat >~/written")
		w.Write("~/written", "")
		out := w.Run("failshut", "canary", "schedule")
		if written := w.Read("~/written") != ""; written != isEmpty || (out.Exit == 0) != isEmpty {
			t.Errorf("%s: written is %v after %+v", listing, written, out)
		}
		if strings.Contains(listing, "denied") {
			wantText(t, out.Stderr, "Permission denied")
		}
	}
}

func TestAnEntryThatWasCommentedOutIsScheduledAgain(t *testing.T) {
	w := scheduledWorld(t)
	w.Exits(0, "failshut", "canary", "schedule")
	entry := strings.TrimPrefix(w.Read(w.Crontab), otherEntries)
	w.Write(w.Crontab, "#"+entry)
	if w.Exits(0, "failshut", "canary", "schedule"); w.Read(w.Crontab) != "#"+entry+entry {
		t.Errorf("got:\n%s", w.Read(w.Crontab))
	}
}

func TestANotificationHoldsNoSecretAndNoHomeFolder(t *testing.T) {
	w := scheduledWorld(t)
	w.Exits(0, "failshut", "canary", "schedule", "--notify", "cat >~/told")
	w.Write("guard.sh", "#!/bin/sh\necho \"$HOME/rules: PASSWORD=hunter22\" >&2; exit 1\n")
	tick(t, w)
	wantText(t, w.Read("~/told"), "~/rules: PASSWORD=REDACTED")
	if told := w.Read("~/told"); strings.Contains(told, w.Home) {
		t.Error(told)
	}
}

func TestAScheduledFailureIsAnnouncedOnceADay(t *testing.T) {
	for name, notify := range map[string][]string{
		"desktop": nil,
		"command": {"--notify", "printf '%s\\n' \"$FAILSHUT_MESSAGE\" \\\n >>~/told # it's mine"},
	} {
		t.Run(name, func(t *testing.T) {
			w := scheduledWorld(t)
			w.Write(w.Bin+"/notify-send", "#!/bin/sh\necho \"$*\" >>~/told\n")
			w.Exits(0, "failshut", append([]string{"canary", "schedule"}, notify...)...)
			tick(t, w)
			if record, _ := schedule.Load(w.Env()); record.Result != schedule.Held || w.Exists("~/told") {
				t.Fatalf("a healthy guard gave %+v", record)
			}

			healthy := w.Read("guard.sh")
			w.Write("guard.sh", "#!/bin/sh\nexit 0\n")
			age(t, w, 1)
			tick(t, w)
			tick(t, w)
			if told := w.Read("~/told"); strings.Count(told, "guard: it lets the call through") != 1 {
				t.Errorf("the user was told:\n%s", told)
			}
			wantText(t, w.Exits(1, "failshut", "status").Stdout, "it lets the call through")

			w.Write("guard.sh", healthy)
			w.Exits(0, "failshut", "canary")
			if record, _ := schedule.Load(w.Env()); record.Result != schedule.Held {
				t.Errorf("a run by hand left %+v", record)
			}
		})
	}
}

func TestAScheduleThatHasStoppedIsNoticed(t *testing.T) {
	w := scheduledWorld(t)
	w.Exits(0, "failshut", "canary", "schedule")
	stopped := func(now time.Time) string {
		record, _ := schedule.Load(w.Env())
		return record.Stopped(w.Env(), now)
	}
	wantText(t, stopped(time.Now().AddDate(0, 0, 2)), "never run")
	if age(t, w, 3); stopped(time.Now()) != "" {
		t.Error("a weekend counts as having stopped")
	}
	age(t, w, 5)
	wantText(t, stopped(time.Now()), "5 days ago")
	w.Write(w.Crontab, otherEntries)
	wantText(t, stopped(time.Now()), "gone from your crontab")
}
