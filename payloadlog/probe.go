package payloadlog

import (
	"errors"
	"os"
)

// Probe reports why a run could not be recorded now. The shim keeps quiet about that, so the
// absence of a record means nothing unless Probe returns nil.
func (l *Log) Probe() error {
	if err := os.MkdirAll(l.hooksDir(), dirMode); err != nil {
		return err
	}
	file, err := os.CreateTemp(l.hooksDir(), "probe")
	if err != nil {
		return err
	}
	_, err = file.WriteString("a full disk takes an empty file")
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}
