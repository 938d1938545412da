package agents_test

import (
	"fmt"
	"strings"
	"testing"

	"failshut/agents"
	"failshut/internal/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

func answers() map[string]agents.Answer {
	const deny = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"no"}}`
	const block = `{"decision":"block","reason":"no"}`
	answer := func(stdout, stderr string, exit int) agents.Answer {
		return agents.Answer{Stdout: []byte(stdout), Stderr: []byte(stderr), Exit: exit}
	}
	return map[string]agents.Answer{
		"nested deny":          answer(deny, "", 0),
		"nested deny, exit 1":  answer(deny, "", 1),
		"block":                answer(block, "", 0),
		"block after a BOM":    answer(agents.BOM+block, "", 0),
		"block with extra key": answer(`{"decision":"block","reason":"no","rule":7}`, "", 0),
		"block with a null":    answer(`{"decision":"block","reason":"no","systemMessage":null}`, "", 0),
		"block after text":     answer("checking\n"+block, "", 0),
		"block on stderr":      answer("", block, 0),
		"top-level deny":       answer(`{"decision":"deny","reason":"no"}`, "", 0),
		"stop the turn":        answer(`{"continue":false}`, "", 0),
		"silent exit 2":        answer("", "", 2),
		"exit 2 with JSON":     answer("{}", "no", 2),
		"exit 3 with text":     answer("", "no", 3),
	}
}

// The shim's every verdict rests on Read, so it is held to the real agents.
func TestReadAgreesWithTheRealAgent(t *testing.T) {
	for _, installed := range testbed.Agents {
		t.Run(installed.Folder, func(t *testing.T) {
			t.Parallel()
			agent := agents.Find(installed.Name)
			gate := agent.ToolGate()
			cases := answers()
			cases["our refusal"] = agent.Refuse(gate, agents.Refusal{Reason: "no"})
			cases["our warning"] = agent.Warn(gate, "mind")
			cases["our decline"] = agent.Decline("mind")
			last := map[string]agents.Answer{"our last word": agent.Refuse(gate, agents.Refusal{Reason: "no", EndTurn: true})}
			// An answer that ends the turn needs a turn of its own.
			alone := map[string]agents.Answer{"stop the turn": cases["stop the turn"]}
			delete(cases, "stop the turn")
			for _, batch := range []map[string]agents.Answer{cases, alone, last} {
				compareWithReal(t, installed, batch)
			}
		})
	}
}

func compareWithReal(t *testing.T, installed testbed.Agent, cases map[string]agents.Answer) {
	t.Helper()
	w, agent := testbed.New(t), agents.Find(installed.Name)
	var turn testbed.Turn
	script, markers := "#!/bin/sh\ncase $(cat) in\n", map[string]string{}
	for name, answer := range cases {
		marker := fmt.Sprintf("case%02d", len(markers))
		markers[name] = marker
		out, errOut := w.Write("~/"+marker+".out", string(answer.Stdout)), w.Write("~/"+marker+".err", string(answer.Stderr))
		script += fmt.Sprintf("*%s*) touch '%s.asked'; cat '%[2]s'; cat '%s' >&2; exit %d ;;\n", marker, out, errOut, answer.Exit)
		turn.Calls = append(turn.Calls, installed.Shell("touch "+marker))
	}
	w.Hook(installed, agent.ToolGate().Name, testbed.Entry{Command: "'" + w.Write("hook.sh", script+"esac\n") + "'"})
	w.Send(installed, turn)
	for name, answer := range cases {
		reading := agent.Read(agent.ToolGate(), answer)
		want := reading.Decision == agents.Refuse && (!reading.Fragile || installed.Folder != testbed.ClaudeCodeOld.Folder)
		if !w.Exists("~/" + markers[name] + ".out.asked") {
			t.Errorf("%s: the hook was not started", name)
		} else if stopped := !w.Exists(markers[name]); stopped != want {
			t.Errorf("%s: stopped = %v, but Read says %+v", name, stopped, reading)
		}
		if ours := strings.HasPrefix(name, "our "); ours && want != (name == "our refusal" || name == "our last word") {
			t.Errorf("%s: refuses = %v", name, want)
		}
	}
}
