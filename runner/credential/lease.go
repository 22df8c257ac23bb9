package credential

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// maxSecrets bounds what an agent that keeps rewriting the private copy can add to the masker.
const maxSecrets = 1024

// Lease is one run's use of a login. Until it is closed it keeps the private copy and the stored login in step.
type Lease struct {
	login    Login
	stored   stored
	copyPath string
	onSecret func(string)
	finish   func() error

	// origin is the sidecar that the run started with. Under any other, the stored login is another account's.
	origin string
	// base is what the private copy and the stored login last agreed on.
	base    object
	secrets map[string]bool
}

// Open stores the login's seed, if it has one, and puts a private copy in stateDir. The agent may write in
// stateDir, but must not be able to replace it. onSecret is told each secret that the copy holds, now and later.
func Open(login *Login, stateDir string, onSecret func(string)) (*Lease, error) {
	l := &Lease{
		login:    *login,
		stored:   login.stored(),
		copyPath: filepath.Join(stateDir, login.Copy),
		onSecret: onSecret,
		secrets:  map[string]bool{},
	}
	if err := l.load(); err != nil {
		return nil, err
	}
	// A state directory that persists holds whatever the last run's agent left there.
	if err := writeFile(l.copyPath, l.base.encode(), l.copyPath); err != nil {
		return nil, fmt.Errorf("cannot make a private copy of the login file %s: %w", login.Path, err)
	}
	// A failed step is tried again by the next, and by Close, which reports it.
	stop := watch([]string{l.copyPath, string(l.stored)}, func() { _ = l.step() })
	l.finish = sync.OnceValue(func() error {
		stop()
		if err := l.writeBack(); err != nil {
			return fmt.Errorf("cannot write the refreshed login to %s, so you may have to log in again: %w", l.login.Path, err)
		}
		return os.RemoveAll(l.copyPath)
	})
	return l, nil
}

// Close writes back a last refresh and removes the private copy. Call it once the agent's processes are gone.
// If the refresh cannot be stored, the copy stays.
func (l *Lease) Close() error { return l.finish() }

func (l *Lease) load() error {
	seed, err := l.login.parseSeed()
	if err != nil {
		return err
	}
	l.reveal(seed.only(l.login.Only))
	if l.login.Seed == "" {
		// With nothing to write there is no lock, so that a read-only login works.
		if err := l.adopt(); err != nil {
			return fmt.Errorf("cannot read the login file %s: %w", l.login.Path, err)
		}
		return nil
	}
	if err = os.MkdirAll(filepath.Dir(string(l.stored)), 0o700); err == nil {
		err = l.stored.locked(func() error {
			if err := l.stored.plant(l.login.Seed); err != nil {
				return err
			}
			return l.adopt()
		})
	}
	if err != nil {
		return fmt.Errorf("cannot write %s to %s: %w", l.login.SeedName, l.login.Path, err)
	}
	return nil
}

// adopt makes the stored login the run's own.
func (l *Lease) adopt() (err error) {
	if l.origin, err = l.stored.origin(); err != nil {
		return err
	}
	login, err := readObject(string(l.stored))
	l.base = login.only(l.login.Only)
	l.reveal(l.base)
	return err
}

// current returns the stored login, or nil if the user has logged out or given another seed.
func (l *Lease) current() (object, error) {
	login, err := readObject(string(l.stored))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// The sidecar is read second because it is removed first, so this needs no lock.
	if origin, err := l.stored.origin(); err != nil || origin != l.origin {
		return nil, err
	}
	return login, nil
}

func (l *Lease) step() error {
	if err := l.writeBack(); err != nil {
		return err
	}
	return l.catchUp()
}

// writeBack stores what the CLI has refreshed.
func (l *Lease) writeBack() error {
	mine, err := readObject(l.copyPath)
	if err != nil {
		return nil //nolint:nilerr // The CLI is half way through a write, or the agent spoiled the copy: no refresh.
	}
	l.reveal(mine)
	refreshed := slices.Concat(l.login.Tokens, l.login.Stamps)
	base := l.base.only(nil)
	if !mergeRefresh(base, l.base, mine, refreshed) {
		return nil
	}
	return l.stored.locked(func() error {
		login, err := l.current()
		if err != nil {
			return err
		}
		if login != nil && mergeRefresh(login, l.base, mine, refreshed) {
			if err := writeFile(string(l.stored), login.encode()); err != nil {
				return err
			}
		}
		// Where the stored login won, it now differs from the base, and catchUp brings it in.
		l.base = base
		return nil
	})
}

// catchUp gives the CLI what another run, or the user's own CLI, has stored.
func (l *Lease) catchUp() error {
	login, err := l.current()
	if login == nil {
		return err
	}
	login = login.only(l.login.Only)
	if bytes.Equal(login.encode(), l.base.encode()) {
		return nil
	}
	l.reveal(login)
	if err := writeFile(l.copyPath, login.encode()); err != nil {
		return err
	}
	l.base = login
	return nil
}

// reveal tells onSecret the secrets in login that it has not heard.
func (l *Lease) reveal(login object) {
	for _, f := range login.fields(slices.Concat(l.login.Tokens, l.login.Keys)) {
		var secret string
		if kindOf(f.value) != text || json.Unmarshal(f.value, &secret) != nil || l.secrets[secret] || len(l.secrets) == maxSecrets {
			continue
		}
		l.secrets[secret] = true
		l.onSecret(secret)
	}
}
