//go:build unix

package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"failshut/agents"
	"failshut/internal/hosts"
)

// Apply writes all the changes or none. Everything that can run out of room or permission is done
// first, beside the files, so that only renames are left.
func (p *Plan) Apply() error {
	unlock := p.lock()
	defer unlock()
	held := make(chan os.Signal, 1) // a signal between two renames would leave a hook without its trust
	signal.Notify(held, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(held)

	var news, olds []*renameio.PendingFile
	defer func() {
		for _, pending := range slices.Concat(news, olds) {
			_ = pending.Cleanup() // at worst a hidden file stays behind
		}
	}()
	for i, change := range p.Changes {
		pending, err := stage(change.Path, change.New)
		if err != nil {
			return err
		}
		news = append(news, pending)
		if i < len(p.Changes)-1 {
			if pending, err = stage(change.Path, change.Old); err != nil {
				return err
			}
			olds = append(olds, pending)
		}
	}
	for _, change := range p.Changes {
		if now, _, err := hosts.ReadFile(change.Path); err != nil || !bytes.Equal(now, change.Old) {
			return changedMeanwhile(change.Path)
		}
	}
	for i, pending := range news {
		if err := pending.CloseAtomicallyReplace(); err != nil {
			err = cantWrite(p.Changes[i].Path, err)
			for _, old := range olds[:i] {
				err = errors.Join(err, old.CloseAtomicallyReplace())
			}
			return err
		}
	}
	return nil
}

// lock makes another failshut wait, which could otherwise write between the last look and the rename.
func (p *Plan) lock() (unlock func()) {
	var dirs []string
	for _, change := range p.Changes {
		dirs = append(dirs, filepath.Dir(agents.RealPath(change.Path)))
	}
	slices.Sort(dirs)
	var locks []*flock.Flock
	for _, dir := range slices.Compact(dirs) {
		lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
		_ = lock.Lock() // some file systems have no locks, and the last look still guards them
		locks = append(locks, lock)
	}
	return func() {
		for _, lock := range locks {
			_ = lock.Close()
		}
	}
}

// stage puts data on disk beside the file that path leads to, with that file's mode and owner.
func stage(path string, data []byte) (*renameio.PendingFile, error) {
	target := agents.RealPath(path)
	info, err := os.Stat(target)
	if err == nil {
		err = unix.Access(target, unix.W_OK) // a rename would pass over a read-only mode
	}
	if err != nil {
		return nil, cantWrite(path, err)
	}
	pending, err := renameio.NewPendingFile(target, renameio.WithTempDir(filepath.Dir(target)))
	if err != nil {
		return nil, cantWrite(path, err)
	}
	if err := fill(pending.File, data, info); err != nil {
		_ = pending.Cleanup() // the first error is the cause
		return nil, cantWrite(path, err)
	}
	return pending, nil
}

func fill(file *os.File, data []byte, like fs.FileInfo) error {
	if _, err := file.Write(data); err != nil {
		return err
	}
	if owner, ok := like.Sys().(*syscall.Stat_t); ok {
		if file.Chown(int(owner.Uid), -1) != nil {
			return errors.New("it belongs to another user, who would lose it")
		}
		// An owner can't give a file to a group that they are not in, which matters only if the group has rights of its own.
		if mode := like.Mode(); file.Chown(-1, int(owner.Gid)) != nil && mode>>3&0o7 != mode&0o7 {
			return errors.New("its group can't be kept, since you are not in it")
		}
	}
	if err := file.Chmod(like.Mode()); err != nil {
		return err
	}
	return file.Sync()
}

// cantWrite names the user's file, where the system's error would name the temporary one.
func cantWrite(path string, err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("can't write %s: %w", path, err)
}
